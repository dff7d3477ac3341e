"""A plug-in as its author wrote it for format 1. A change here makes its stored run refuse it."""

import json


class Notes:
    def __init__(self, score=len, stopwords=frozenset("abcdefgh"), keep: int = 9, api_key=None):
        self.score, self.keep, self.texts = score, keep, []

    def remember(self, step):
        self.texts.append(step.as_text())

    def recall(self, situation):
        return sorted(self.texts, key=self.score)[: self.keep]

    def save(self, folder):
        (folder / "texts.json").write_text(json.dumps(self.texts))

    def load(self, folder):
        self.texts = json.loads((folder / "texts.json").read_text())


class Named(Notes):
    def __init__(self, name="notes"):
        super().__init__()


class Unawaited(Notes):
    async def remember(self, step):
        super().remember(step)
