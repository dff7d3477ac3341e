"""The plainest searches over whole steps, as memories."""

import math
import re
from collections import Counter, defaultdict

import numpy as np

from twagents import Recalled
from twagents.models.embedder import Embedder

# More steps than the largest budget holds.
MOST = 200


class BM25:
    """Okapi BM25 with its usual constants, on unstemmed words."""

    K1, B = 1.2, 0.75

    def __init__(self):
        self._steps, self._lengths = [], []
        self._postings = defaultdict(list)

    def remember(self, step):
        words = _words(step.as_text())
        for word, count in Counter(words).items():
            self._postings[word].append((len(self._steps), count))
        self._steps.append(step)
        self._lengths.append(len(words))

    def recall(self, situation):
        scores, average = np.zeros(len(self._steps)), np.mean(self._lengths or 0)
        for word in sorted(set(_words(situation.query))):
            postings = self._postings[word]
            rarity = math.log(1 + (len(scores) - len(postings) + 0.5) / (len(postings) + 0.5))
            for at, count in postings:
                damping = self.K1 * (1 - self.B + self.B * self._lengths[at] / average)
                scores[at] += rarity * count * (self.K1 + 1) / (count + damping)
        return _best(self._steps, scores)


class Cosine:
    """By the default embedder."""

    def __init__(self):
        self._steps, self._vectors = [], {}
        self._embedder = Embedder()

    def remember(self, step):
        self._steps.append(step)
        if (text := step.as_text()) not in self._vectors:
            [vector] = self._embedder.embed_documents([text])
            self._vectors[text] = np.array(vector) / np.linalg.norm(vector)

    def recall(self, situation):
        vectors = np.array([self._vectors[step.as_text()] for step in self._steps])
        return _best(self._steps, vectors @ self._embedder.embed_query(situation.query))


def _words(text):
    return re.findall(r"\w+", text.lower())


def _best(steps, scores):
    """Of equals, the latest comes first."""
    order = np.argsort(scores, kind="stable")[::-1][:MOST]
    return [Recalled(steps[at].as_text(), (steps[at].number,)) for at in order]
