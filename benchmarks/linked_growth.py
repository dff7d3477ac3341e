"""Whether `linked` slows down, from one life of 32,000 tokens to one of a million.

python benchmarks/linked_growth.py [--frozen] [--no-embedder]

The times are the memory's own processor time. The embedder's is left out: it follows the length
of a text, and not that of the history.
"""

import argparse
import time
import zlib
from dataclasses import replace

import numpy as np
from linked_scoring import histories, new_meter, situations

from twagents.memory import LinkedMemory
from twagents.models.embedder import Embedder

MOST = {"remember": 1.25, "recall": 2}
SHORT_REPEATS = 5


class Unrelated:
    """Vectors of the usual size that mean nothing, and cost little."""

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))

    def embed_query(self, text):
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=384)


class Timed:
    """`linked`, with a clock that stands while its embedder works."""

    def __init__(self, embedder):
        self._embedder, self._embedding = embedder, 0.0
        self._memory = LinkedMemory(self)
        self.seconds = {"remember": [], "recall": []}

    def embed_documents(self, texts):
        return self._off_the_clock(self._embedder.embed_documents, texts)

    def embed_query(self, text):
        return self._off_the_clock(self._embedder.embed_query, text)

    def remember(self, step):
        self._on_the_clock("remember", step)

    def recall(self, situation):
        self._on_the_clock("recall", replace(situation, memory_tokens=512))

    def _off_the_clock(self, call, argument):
        started = time.thread_time()
        result = call(argument)
        self._embedding += time.thread_time() - started
        return result

    def _on_the_clock(self, method, argument):
        started = time.thread_time() - self._embedding
        getattr(self._memory, method)(argument)
        self.seconds[method].append(time.thread_time() - self._embedding - started)


def milliseconds(history, embedder):
    memory = Timed(embedder)
    for _, situation in situations(history, memory):
        memory.recall(situation)
    return {method: 1000 * np.mean(seconds) for method, seconds in memory.seconds.items()}


def compare(short_life, long_life, embedder):
    # Then both lives find their vectors cached. An embedder at work slows the code between calls.
    milliseconds(long_life, embedder)
    runs = [milliseconds(short_life, embedder) for _ in range(SHORT_REPEATS)]
    long, is_too_slow = milliseconds(long_life, embedder), False
    for method, most in MOST.items():
        short = np.median([run[method] for run in runs])
        print(f"{method}: {short:.2f} ms, then {long[method]:.2f} ms: {long[method] / short:.2f}x")
        is_too_slow |= long[method] > most * short
    return int(is_too_slow)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frozen", action="store_true", help="the first of `small` and `large`")
    parser.add_argument("--no-embedder", action="store_true", help="random vectors, to be quick")
    options = parser.parse_args()
    tiers = [{"tier": "small"}, {"tier": "large"}]
    lengths = tiers if options.frozen else [{"tokens": 32_000}, {"tokens": 1_000_000}]
    lives = [histories("house", 1, version=2, **length)[0] for length in lengths]
    return compare(*lives, Unrelated() if options.no_embedder else Embedder(meter=new_meter()))


if __name__ == "__main__":
    raise SystemExit(main())
