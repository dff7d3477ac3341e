"""The yardstick for errands: one process, stock TextWorld, and the memory of `retrieval`.

    python benchmarks/plain_errands.py SCRIPTS.jsonl

It counts no tokens, reads no quotation and writes nothing. `lives.py` makes the scripts.
"""

import json
import sys
from functools import cache
from pathlib import Path

import textworld

from twagents import Situation, Step
from twagents.memory import EpisodicMemory
from twagents.models.embedder import Embedder
from twagents.runner.playing.worker import skip_slow_imports


class EmbeddingOnce(Embedder):
    """A life is played at three budgets, and the harness too embeds a text only once."""

    def __init__(self):
        super().__init__()
        fetch = cache(lambda texts, query: Embedder._fetch(self, list(texts), query=query))
        self._fetch = lambda texts, *, query: fetch(tuple(texts), query)


def play(script, embedder):
    memory, games = EpisodicMemory(embedder), {}
    for kind, *values in script:
        if kind == "step":
            step = Step(values[0], None, values[1], watched=True)
            memory.remember(step)
        elif kind == "ask":
            text, tokens = values
            memory.recall(Situation(text, text, (), (step,), (), tokens, "", is_question=True))
        elif kind == "enter":
            path, commands = values
            game = games[path] = games.get(path) or textworld.start(path)
            game.reset()
            for command in commands:
                game.step(command)
        else:
            game.step(values[0])
    for each in (memory, *games.values()):
        each.close()


if __name__ == "__main__":
    skip_slow_imports()
    embedder = EmbeddingOnce()
    with Path(sys.argv[1]).open() as scripts:
        for line in scripts:
            play(json.loads(line), embedder)
