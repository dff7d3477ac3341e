"""A check of a plug-in memory, for its author's own tests. It builds no game."""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from twagents.agents.budget import as_items
from twagents.agents.prompt import INSTRUCTIONS, Prompter
from twagents.agents.services import Services
from twagents.agents.spec import find_agent, memory_of
from twagents.models.meter import Meter
from twagents.models.provider import Provider
from twagents.models.providers.openai import OpenAIProvider
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings
from twagents.protocols import Recalled, Situation, Step
from twagents.suites.suite import Secrets
from twagents.trace.recorder import Recorder

__all__ = ["check_memory"]

_MEMORY_TOKENS = 512
_GOAL = "Open the locker that holds the sextant."
_QUESTION = "Four lockers stand here. Which one holds the sextant?"


def check_memory(
    memory: Any,
    options: Mapping[str, Any] | None = None,
    *,
    model: str | Mapping[str, Any] | None = None,
    embedder: str | Mapping[str, Any] = DEFAULT_EMBEDDER,
) -> None:
    """Checks that a memory follows the protocol, recalls a fact, and shares nothing.

    As in a run, `remember_many` gets whole sessions, and `flush` is called before a question.

    Args:
        memory: Anything that an experiment's `agents` takes, such as a class or `file.py:Class`.
        options: The arguments of its constructor.
        model: A name or a section, as in an experiment. Only a memory that asks for a model
            needs one, and it must be an `openai:` model.
        embedder: A name or a section, as in an experiment.

    Raises:
        AssertionError: With the reason why the memory fails.

    Example:
        >>> check_memory("retrieval", {"ranking": "lexical"})
    """
    spec = find_agent(memory, None, options or {})
    settings = ModelSettings.model_validate(model or {})
    if spec.wants & {"model", "meter"} and spec.needs.step_calls != 0 and not model:
        raise ValueError(f"{spec.name} asks for a model. Pass one as `model`.")
    if model and settings.provider != "openai":
        raise ValueError("`model` must be an openai: model, at any base_url.")

    @cache
    def provider() -> Provider:
        if not model:
            raise ValueError(f"{spec.name} calls a model. Pass one as `model`.")
        return OpenAIProvider(settings)

    @contextmanager
    def opened(scope: str) -> Iterator[Any]:
        recorder = Recorder()
        meter = Meter(provider, settings, recorder)
        with ExitStack() as stack:
            services = Services(
                meter=meter,
                prompter=Prompter(INSTRUCTIONS, _MEMORY_TOKENS, meter, recorder),
                recorder=recorder,
                embedder_settings=EmbedderSettings.model_validate(embedder),
                scratch=Path(stack.enter_context(tempfile.TemporaryDirectory())),
                seed=0,
                scope=scope,
                secrets=Secrets(),
            )
            stack.enter_context(services.cleanup)
            agent = spec.build(services)
            if hasattr(memory_of(agent), "close"):
                stack.callback(memory_of(agent).close)
            _require(memory_of(agent) is not agent, "it is a whole agent, not a memory.")
            try:
                yield memory_of(agent)
            finally:
                if meter.failure:
                    raise meter.failure

    with tempfile.TemporaryDirectory() as folder:
        _check(opened, Path(folder))


def _check(opened: Callable[[str], Any], folder: Path) -> None:
    with opened("sfirst") as first, opened("ssecond") as second:
        _recall(first, Step(0, None, _QUESTION))
        question = _show_history(first, "crimson")
        _show_history(second, "turquoise")
        for memory, own, other in (first, "crimson", "turquoise"), (second, "turquoise", "crimson"):
            found = _recall(memory, question)
            _require(_holds(found, own), _missed_by(memory))
            _require(not _holds(found, other), "two instances share what they remember.")
            known = all(0 <= step <= question.number for item in found for step in item.steps)
            _require(known, "recall names a step that it was never shown.")
        before = _recall(second, question)
        _recall(second, Step(question.number, None, "What did the gull cry?"))
        if _recall(second, question) != before:
            warnings.warn(
                "an extra question changed a later recall, so a score will depend on what else "
                "is asked. Asking should teach a memory nothing.",
                stacklevel=3,
            )
        if hasattr(first, "contents"):
            listed = _items("contents", first.contents())
            _require(_holds(listed, "crimson"), "contents leaves out a fact that recall returns.")
        saves = hasattr(first, "save")
        _require(saves == hasattr(first, "load"), "it needs both save and load, or neither.")
        if saves:
            first.save(folder)
    if saves:
        with opened("sfirst") as again:
            again.load(folder)
            _require(_holds(_recall(again, question), "crimson"), "save and load lose a fact.")


def _show_history(memory: Any, colour: str) -> Step:
    steps = [
        Step(0, None, "You are on the deck of a ship.", watched=True, session="1"),
        Step(1, "wait", f"The sextant is in the {colour} locker.", watched=True, session="1"),
        Step(2, "wait", 'A gull cries "ahoy" {twice}; 100% naïve.', watched=True, session="1"),
        Step(3, "wait", 'A gull cries "ahoy" {twice}; 100% naïve.', watched=True, session="2"),
        Step(4, "go down", _QUESTION, session="2"),
    ]
    if hasattr(memory, "remember_many"):
        for _, session in groupby(steps, lambda step: step.session):
            memory.remember_many(list(session))
    else:
        for step in steps:
            memory.remember(step)
    if hasattr(memory, "flush"):
        memory.flush()
    return steps[-1]


def _missed_by(memory: Any) -> str:
    method = "remember_many" if hasattr(memory, "remember_many") else "remember"
    advice = "If it indexes in the background, give it a flush that waits for that."
    if hasattr(memory, "flush"):
        advice = "flush was called in between, and must not return until every step can be found."
    return f"recall misses a fact that {method} got three steps before. {advice}"


def _recall(memory: Any, now: Step) -> list[Recalled]:
    return _items(
        "recall",
        memory.recall(
            Situation(_GOAL, now.observation, window=(now,), memory_tokens=_MEMORY_TOKENS)
        ),
    )


def _items(method: str, returned: Any) -> list[Recalled]:
    try:
        return as_items(returned)
    except TypeError as error:
        raise AssertionError(f"{method}: {error}") from error


def _holds(items: list[Recalled], word: str) -> bool:
    return any(word in item.text.lower() for item in items)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
