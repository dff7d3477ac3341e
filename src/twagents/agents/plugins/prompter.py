"""The prompter as a plug-in gets it: a search counts only as far as it reaches the prompt."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from twagents.agents.labels import cost
from twagents.agents.prompt import Prompter
from twagents.agents.sealed import sealed
from twagents.models.stable import without_ids, without_scopes
from twagents.protocols import Recalled, Situation
from twagents.trace.events import Call, Event, Item, Recall
from twagents.trace.recorder import Recorder

_UNSEARCHED = "prompt"
"""The source of items that an agent put into its prompt without a search."""
_LAYOUT = re.compile(r"\\[nrt]|[\s\\]")


class PluginPrompter:
    """Outside `act` a budget only fits items, since the harness traces what `recall` returns."""

    def __init__(self, prompter: Prompter, recorder: Recorder) -> None:
        self._prompter, self._recorder = prompter, recorder
        self.instructions, self.memory_tokens = prompter.instructions, prompter.memory_tokens
        self.is_chat = prompter.is_chat
        self._limit: int | None = None
        """The budget of the decision that `act` is making."""

    def budget(self, situation: Situation, tokens: int | None = None) -> Any:
        if self._limit is None:
            return sealed(replace(self._prompter, _recorder=Recorder()).budget(situation, tokens))
        tokens = self._limit if tokens is None else min(tokens, self._limit)
        return sealed(self._prompter.budget(situation, tokens))

    def messages(
        self, situation: Situation, recalled: Sequence[Recalled] = (), *more: Any, **options: Any
    ) -> list[dict[str, Any]]:
        if self._limit is not None:
            recalled = self.budget(situation).recall(partial(list, recalled), "", _UNSEARCHED)
        return self._prompter.messages(situation, recalled, *more, **options)

    def _deciding(self, act: Callable[[Situation], Any]) -> Callable[[Situation], Any]:
        def decide(situation: Situation) -> Any:
            events, given = self._recorder.events, situation.memory_tokens
            first, self._limit = len(events), self.memory_tokens if given is None else given
            try:
                return act(situation)
            finally:
                self._limit = None
                events[first:] = _as_prompted(events[first:])

        return decide


def for_plugin(prompter: Prompter, recorder: Recorder) -> tuple[Any, Callable[..., Any]]:
    """What the plug-in is handed, and what to wrap a whole agent's `act` in."""
    own = PluginPrompter(prompter, recorder)
    return sealed(own), own._deciding


def _as_prompted(events: list[Event]) -> list[Event]:
    """A decision's events, with each recalled item once, and only if a prompt held it."""
    calls = (call for call in events if isinstance(call, Call) and call.purpose == "acting")
    prompts = _squeezed(" ".join(_text_of(message) for call in calls for message in call.messages))
    counted: set[Recalled] = set()
    prompted: list[Event] = []
    for event in events:
        if isinstance(event, Recall):
            items = [
                item
                for item in event.items
                if _recalled(item) not in counted and _is_in(prompts, item.text)
            ]
            counted.update(map(_recalled, items))
            if event.source == _UNSEARCHED and not items:
                continue
            if items != event.items:
                event.items, event.tokens = items, sum(cost(_recalled(item)) for item in items)
        prompted.append(event)
    return prompted


def _recalled(item: Item) -> Recalled:
    return Recalled(item.text, item.steps, item.stamp)


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _is_in(prompts: str, text: str) -> bool:
    """A tool's answer may hold the text as JSON."""
    return _squeezed(text) in prompts or _squeezed(json.dumps(text)[1:-1]) in prompts


def _squeezed(text: str) -> str:
    return _LAYOUT.sub("", without_ids(without_scopes(text)))
