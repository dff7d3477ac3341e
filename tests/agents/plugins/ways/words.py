"""One memory, as a plain class and as an async one."""

import asyncio

from word_rank import ranked

from twagents import Situation, Step


class Plain:
    def __init__(self, top_k: int = 5):
        self.top_k, self.texts = top_k, []

    def remember(self, step: Step):
        self.texts.append(step.as_text())

    def recall(self, situation: Situation):
        return ranked(self.texts, situation.query)[: self.top_k]


class Async(Plain):
    async def remember(self, step):
        await asyncio.sleep(0)
        super().remember(step)

    async def recall(self, situation):
        return super().recall(situation)
