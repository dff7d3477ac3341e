"""The plug-in that played in the run `mixed`."""

import json


class Notes:
    def __init__(self, keep: int = 9):
        self.keep, self.texts = keep, []

    def remember(self, step):
        self.texts.append(step.as_text())

    def recall(self, situation):
        return self.texts[::-1][: self.keep]

    def save(self, folder):
        (folder / "texts.json").write_text(json.dumps(self.texts))

    def load(self, folder):
        self.texts = json.loads((folder / "texts.json").read_text())
