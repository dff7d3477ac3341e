class Witness:
    """A plug-in that asks for every service, and uses each as the manual does."""

    def __init__(self, model, embedder, gateway, scratch, seed, scope, prompter, recorder):
        self.prompter = prompter
        given = dict(locals(), self=None)
        recorder.note("services", **{k: dir(v) for k, v in given.items() if v is not None})

    def observe(self, step):
        pass

    def act(self, situation):
        recalled = self.prompter.budget(situation).recall(lambda: ["A hall."], "the latest steps")
        assert "A hall." in self.prompter.messages(situation, recalled)[-1]["content"]
        return situation.commands[0]

    def save(self, folder):
        pass

    def load(self, folder):
        pass
