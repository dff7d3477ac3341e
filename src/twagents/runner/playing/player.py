"""One built agent as an episode meets it: every call to it is timed, traced and guarded."""

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any, Literal

from twagents.agents.baseline import Baseline
from twagents.agents.batches import Batch
from twagents.agents.budget import as_items
from twagents.agents.labels import Labels
from twagents.agents.prompt import CHAT_INSTRUCTIONS, INSTRUCTIONS, Prompter
from twagents.agents.rule_player import command_for
from twagents.agents.services import Services
from twagents.agents.spec import AgentSpec, memory_of
from twagents.errors import InputError
from twagents.memory.history import WorkingMemory
from twagents.memory.sessions import is_session
from twagents.models.meter import Meter
from twagents.protocols import Agent, Situation, Step
from twagents.runner.playing.failures import CrashError, ServiceError, ask, reason_for
from twagents.runner.playing.messages import Setup
from twagents.suites import Secrets
from twagents.trace.events import Contents, Item, Played, Remember
from twagents.trace.evidence import Question
from twagents.trace.recorder import Recorder
from twagents.writing import encodable


class Player:
    def __init__(
        self,
        spec: AgentSpec,
        setup: Setup,
        meter: Meter,
        recorder: Recorder,
        *,
        is_chat: bool = False,
        lists_choices: bool = True,
    ) -> None:
        self.spec, self.recorder, self._setup, self._meter = spec, recorder, setup, meter
        self.question: Question | None = None
        """Being asked now. Only the controls can see it."""
        self.working = WorkingMemory(spec.window)
        self.labels = Labels()
        is_usual_chat = is_chat and setup.instructions == INSTRUCTIONS
        instructions = CHAT_INSTRUCTIONS if is_usual_chat else setup.instructions
        self._prompter = Prompter(
            instructions, max(spec.budgets), meter, recorder, self.labels, is_chat, lists_choices
        )
        self._batch = Batch()
        self._unflushed: Remember | None = None
        """The latest, if steps came since the last `flush`."""
        self._cleanup = ExitStack()
        self._starting_or_ending = meter.off_the_clock if spec.runs_apart else nullcontext
        self.agent: Agent | None = None

    def build(self, scratch: Path, seed: int, scope: str, secrets: Secrets) -> None:
        services = Services(
            meter=self._meter,
            prompter=self._prompter,
            recorder=self.recorder,
            embedder_settings=self._setup.embedder,
            scratch=scratch,
            seed=seed,
            scope=scope,
            secrets=secrets,
            question=lambda: self.question,
            exact=self.spec.exact,
            cleanup=self._cleanup,
        )
        with self._starting_or_ending():
            self.agent = self.for_memory(lambda: self.spec.build(services))

    @property
    def memory(self) -> Any:
        return None if self.agent is None else memory_of(self.agent)

    def for_memory(self, call: Callable[[], Any]) -> Any:
        """Model calls made inside are the memory's cost."""
        with self.recorder.remembering():
            return ask(self._meter, call)

    def show(
        self,
        step: Step,
        by: Literal["game", "script", "agent"],
        *,
        score: int = 0,
        invalid: bool = False,
        remember: bool = True,
    ) -> None:
        if self._batch.ends_before(step):
            self._hand_over_batch()
        self.recorder.add(
            Played(
                number=step.number,
                command=step.command,
                observation=step.observation,
                by=by,
                invalid=invalid,
                score=score,
                time=step.time,
                role=step.role,
                session=step.session,
            )
        )
        self.working.remember(step)
        self.labels.add(step)
        if remember and hasattr(self.memory, "remember_many"):
            self._batch.add(step)
        elif remember:
            self._remember(lambda: self._built().observe(step), steps=1)

    def catch_up(self) -> None:
        """Returns when the memory has every step so far, and can find it."""
        self._hand_over_batch()
        latest, self._unflushed = self._unflushed, None
        if latest and hasattr(self.memory, "flush"):
            with self._meter.timing(latest):
                self.for_memory(self.memory.flush)

    def clock(self) -> float:
        return self._meter.clock()

    def _hand_over_batch(self) -> None:
        if steps := self._batch.take():
            self._meter.is_reading_a_session = is_session(steps, is_chat=self._prompter.is_chat)
            try:
                self._remember(lambda: self.memory.remember_many(steps), steps=len(steps))
            finally:
                self._meter.is_reading_a_session = False

    def _remember(self, call: Callable[[], Any], *, steps: int) -> None:
        event = Remember(seconds=0, steps=steps)
        with self._meter.timing(event):
            self.for_memory(call)
        self._unflushed = event
        self.recorder.add(event)

    def act(self, situation: Situation) -> str:
        def checked() -> str:
            reply = self._built().act(situation)
            if not isinstance(reply, str):
                raise TypeError(f"act must return a text, not {type(reply).__name__}.")
            return encodable(reply)

        self.catch_up()
        return ask(self._meter, checked)

    def by_rules(self, situation: Situation, seed: str) -> str:
        """The rule player's command, with the agent as its memory."""
        self.catch_up()
        agent = self._readable()
        return ask(self._meter, lambda: command_for(situation, agent, self._prompter, seed))

    def read(self, situation: Situation) -> None:
        """Traces what the memory would put into the prompt, and asks for no answer."""
        self.catch_up()
        agent = self._readable()
        if isinstance(agent, Baseline):
            ask(self._meter, lambda: agent.read(situation))
        else:
            budget = self._prompter.budget(situation)
            ask(
                self._meter, lambda: budget.recall(lambda: agent.recall(situation), situation.query)
            )

    def _readable(self) -> Any:
        agent = self._built()
        if not isinstance(agent, Baseline) and not hasattr(agent, "recall"):
            raise InputError(
                f"{self.spec.label} is a whole agent with no `recall`, so it cannot be scored "
                "where no model answers."
            )
        return agent

    def list_contents(self, *, items: bool) -> None:
        self.catch_up()
        if hasattr(self.memory, "contents"):
            held = self.for_memory(lambda: as_items(self.memory.contents()))
            listed = [Item(text=item.text, steps=item.steps) for item in held] if items else None
            size = sum(len(item.text) for item in held)
            self.recorder.add(Contents(count=len(held), characters=size, items=listed))

    def close(self) -> str:
        """Gives a warning if that fails. The episode's result stands."""

        def close() -> None:
            with self._starting_or_ending(), self._cleanup:
                if hasattr(self.memory, "close"):
                    self.memory.close()

        try:
            self.for_memory(close)
        except (CrashError, ServiceError) as error:
            reason = reason_for(error)[0]
            self.recorder.note("close_failed", traceback=reason)
            return f"close() raised, and the result stands: {reason.strip().splitlines()[-1]}"
        return ""

    def _built(self) -> Agent:
        assert self.agent is not None
        return self.agent
