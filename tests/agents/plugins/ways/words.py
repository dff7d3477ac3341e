"""One memory, as a plain class and as an async one, by steps and by sessions."""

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


class Sessions:
    """Finds nothing until it is flushed."""

    def __init__(self, top_k: int = 5):
        self.top_k, self.texts, self.waiting = top_k, [], []

    def remember_many(self, steps: list[Step]):
        self.waiting += [step.as_text() for step in steps]

    def flush(self):
        self.texts, self.waiting = self.texts + self.waiting, []

    recall = Plain.recall


class AsyncSessions(Sessions):
    async def remember_many(self, steps):
        texts = [step.as_text() for step in steps]
        self.waiting.append(asyncio.create_task(asyncio.sleep(0.01, texts)))

    async def flush(self):
        while self.waiting:
            self.texts += await self.waiting.pop(0)
