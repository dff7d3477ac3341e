"""An episode in the engine: a game and an agent take turns."""

from dataclasses import dataclass, replace
from typing import Literal

from twagents.game import Game, Turn
from twagents.game.guard import NO_COMMAND
from twagents.protocols import Situation, Step
from twagents.runner.planning.plan import Episode
from twagents.runner.playing.messages import Rules
from twagents.runner.playing.player import Player
from twagents.suites import Secrets
from twagents.trace.events import Status


@dataclass
class GameLoop:
    game: Game
    episode: Episode
    secrets: Secrets
    player: Player
    rules: Rules
    repeat: int = 0
    number: int = 0
    """Of the next step."""

    def play(self) -> Status:
        evidence, walkthrough = self.secrets.evidence, self.secrets.walkthrough or ()
        suite = self.episode.spec.suite
        self.player.question = evidence.as_question(suite, "", 0) if evidence else None
        if not self.episode.spec.scored:
            return _status(self._follow(walkthrough, decision=False))
        if self.episode.mode == "guided" and evidence:
            question = self._follow(walkthrough[:-1], decision=True)
            steps = min(self.rules.max_steps, self.rules.choice_steps)
            return self._act(replace(question, commands=evidence.choices), steps, guided=True)
        return self._act(self._open(), self.rules.max_steps, guided=False)

    def _open(self, *, watched: bool = False) -> Turn:
        turn = self.game.start()
        self._show(turn, "game", watched=watched)
        return turn

    def _follow(self, script: tuple[str, ...], *, decision: bool) -> Turn:
        turn = self._open(watched=bool(script))
        for count, command in enumerate(script, 1):
            turn = self.game.step(command)
            last = count == len(script)
            if turn.invalid or (turn.outcome and (decision or not last)):
                raise RuntimeError(f"the script of {self.episode.spec.name} fails at {command!r}.")
            # The question is the agent's to act on, so it is not merely watched.
            self._show(turn, "script", watched=not (last and decision))
        return turn

    def _act(self, turn: Turn, steps: int, *, guided: bool) -> Status:
        question = turn
        restarts = self.rules.on_loss == "restart" and not self.secrets.evidence
        for count in range(1, steps + 1):
            turn = self.game.step(self._choose(self._situation(turn), count))
            if turn.prose:  # Quoted in later prompts, a reply without a command would crowd them.
                turn = replace(turn, command="", observation=NO_COMMAND)
            if guided and not turn.outcome:
                turn = _asking_again(turn, question)
            again = restarts and turn.outcome == "lost" and count < steps
            over = count == steps or (bool(turn.outcome) and not again)
            if over:
                self.player.list_contents(items=self.secrets.evidence is not None)
            self._show(turn, "agent", last=over)
            if over:
                break
            if again:
                turn = self._open()
        return _status(turn)

    def _choose(self, situation: Situation, count: int) -> str:
        if not self.player.spec.exact:
            return self.player.act(situation)
        return self.player.by_rules(situation, f"{self.episode.spec.name} {self.repeat} {count}")

    def _situation(self, turn: Turn) -> Situation:
        commands = turn.commands if self.rules.commands == "listed" else ()
        templates = self.game.templates if self.rules.commands == "templates" else ()
        window, tokens = self.player.working.steps, max(self.player.spec.budgets)
        return Situation(self.game.goal, turn.observation, commands, window, templates, tokens)

    def _show(
        self,
        turn: Turn,
        by: Literal["game", "script", "agent"],
        *,
        watched: bool = False,
        last: bool = False,
    ) -> None:
        step = Step(self.number, None if by == "game" else turn.command, turn.observation, watched)
        self.number += 1
        # After the last step no decision is left that could use it, so it would only add cost.
        remember = self.episode.followed or not last
        self.player.show(step, by, score=turn.score, invalid=turn.invalid, remember=remember)


def _asking_again(turn: Turn, question: Turn) -> Turn:
    """An invalid reply passes no time in the game, which therefore does not ask again itself."""
    observation = turn.observation
    if turn.invalid:
        observation = f"{observation}\n{question.observation}"
    return replace(turn, observation=observation, commands=question.commands)


def _status(turn: Turn) -> Status:
    return turn.outcome or "out_of_steps"
