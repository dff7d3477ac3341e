"""What each part of `linked` adds: its score on the tuning data, with that part turned off.

python benchmarks/linked_parts.py locomo10.json [OUT]
"""

import sys
from dataclasses import fields, replace
from pathlib import Path

from measured import store

import twagents
from twagents.memory import LinkedMemory
from twagents.memory.linked import Weights

SUITES = {"house": "`house`", "locomo": "LoCoMo"}
VECTORS = {}


class Cached:
    """All variants embed the same texts."""

    def __init__(self, embedder):
        self._embedder = embedder

    def embed_query(self, text):
        if text not in VECTORS:
            VECTORS[text] = self._embedder.embed_query(text)
        return VECTORS[text]

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))


class Without(LinkedMemory):
    def __init__(self, embedder, part="nothing"):
        super().__init__(Cached(embedder))
        if part != "nothing":
            self._weights = replace(Weights(), **({"meaning": 1} if part == "words" else {part: 0}))


def main(locomo, out="logs/linked_parts"):
    parts = ["nothing", "words", *(it.name for it in fields(Weights))]
    name = f"{Path(__file__).resolve()}:Without"
    experiment = {
        "model": "none",
        "seed": 101,
        "memory_tokens": [128, 512],
        "agents": [{"name": name, "label": it, "part": it} for it in parts],
        "games": [
            {"suite": "house", "tokens": 32000, "count": 16},
            {"suite": "locomo", "path": locomo, "count": 2},
        ],
    }
    table = twagents.run(experiment, out=out, quiet=True).recalled()
    shares = table.pivot(index="agent", columns=["suite", "memory_tokens"], values="recalled")
    print((100 * shares).loc[parts].round(1))
    for part in parts:
        columns = {
            f"{SUITES[suite]} {budget}": it for (suite, budget), it in shares.loc[part].items()
        }
        store(f"linked {part}", **columns)


if __name__ == "__main__":
    main(*sys.argv[1:])
