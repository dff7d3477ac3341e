"""The yardstick for errands: one process, stock TextWorld, and the memory of `retrieval`.

    python benchmarks/plain_errands.py SCRIPTS.jsonl

It counts no tokens, reads no quotation and writes nothing. `lives.py` makes the scripts.
"""

import json
import sys
from pathlib import Path

import textworld

from twagents import Situation, Step
from twagents.memory import EpisodicMemory
from twagents.runner.playing.worker import skip_slow_imports


def play(script):
    memory, games = EpisodicMemory(), {}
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
    with Path(sys.argv[1]).open() as scripts:
        for line in scripts:
            play(json.loads(line))
