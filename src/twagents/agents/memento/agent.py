"""The loop in which the model talks to the game, its notes and its tools, all in plain text."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from twagents.agents.budget import RecallBudget
from twagents.agents.labels import in_time_order
from twagents.agents.memento.extra import ExtraTool, distinct, run_program
from twagents.agents.memento.notes import Notes
from twagents.agents.memento.protocol import ME, NOTES, SYSTEM, USER, message, sent_in
from twagents.agents.prompt import Prompter
from twagents.errors import unknown
from twagents.models.meter import Meter
from twagents.models.provider import Request
from twagents.protocols import Recalled, Situation, Step
from twagents.tools.tool import BadCallError
from twagents.trace.events import ToolUse
from twagents.trace.recorder import Recorder

_PROTOCOL = f"""You are {ME}, and you speak in messages.
Send your command: {message(ME, USER, "the command")}
Keep a fact, as you will forget this step: {message(ME, NOTES, "write the fact")}
Look in your notes: {message(ME, NOTES, "read some words")}
Find more tools: {message(ME, SYSTEM, "list_tools")}"""
_WATCHING = f"You are {ME}. For now you only watch. Write a note of what each step says."
# Given a form to fill in, a small model copies the form. Given an example, it follows suit.
_EXAMPLE = "The ferry leaves from the stone pier."
_LAST_TURN = "No turn is left for tools. Reply with the command alone."
_NOT_LISTED = "That is not one of the commands."
_HELP = {
    USER: "The game. Send it one command.",
    SYSTEM: 'Send "list_tools", or "help" and the name of a tool.',
    NOTES: 'Your notes. Send "write" and a text, "rewrite" with the number of a note and its new '
    'text, or "read" and words to look for.',
}
_ADVISER = ExtraTool(
    name="adviser",
    help="Answers one question. It knows only what you tell it.",
    prompt="You advise the player of a text game. Answer in one or two sentences.",
)
_FIRST_WORD = re.compile(r"(\w*)[\s:,]*(.*)", re.DOTALL)


class Memento:
    """Notes to self and other tools, reached by Memento's text messages."""

    def __init__(
        self,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        scratch: Path,
        read_first: Annotated[
            bool, Field(description="each decision opens with the notes that match it")
        ] = True,
        top_k: Annotated[int, Field(ge=1, le=1000, description="notes a read returns")] = 5,
        max_turns: Annotated[int, Field(ge=1, le=100, description="replies a decision")] = 4,
        tools: Annotated[
            tuple[ExtraTool, ...],
            AfterValidator(distinct),
            Field(description="each has a name, help, and a command or a prompt"),
        ] = (_ADVISER,),
    ) -> None:
        self._meter, self._prompter, self._recorder = meter, prompter, recorder
        self._scratch, self._read_first = scratch, read_first
        self._top_k, self._max_turns = top_k, max_turns
        self._tools = {tool.name: tool for tool in tools}
        self._help = _HELP | {tool.name: tool.help for tool in tools}
        self._notes = Notes(recorder)
        self.contents = self._notes.contents
        self.save, self.load = self._notes.save, self._notes.load
        self._now = 0
        self._consulted = self._asked = False

    def observe(self, step: Step) -> None:
        self._now, self._asked = step.number, False
        if not step.watched:
            return
        messages = [
            {"role": "system", "content": f"{self._prompter.instructions} {_WATCHING}"},
            {"role": "user", "content": message(USER, ME, f"> listen\n{_EXAMPLE}")},
            {"role": "assistant", "content": message(ME, NOTES, f"write {_EXAMPLE}")},
            {"role": "user", "content": message(USER, ME, step.as_text())},
        ]
        reply = self._meter.complete(Request(messages)).content.strip()
        for receiver, text in sent_in(reply) or [(NOTES, f"write {reply}")]:
            self._deliver(receiver, text, None)

    def act(self, situation: Situation) -> str:
        budget = self._prompter.budget(situation)
        self._asked = situation.is_question
        recalled = self._read(situation.query, budget, "recall") if self._read_first else []
        messages = self._prompter.messages(situation, recalled, _PROTOCOL)
        messages[-1]["content"] = message(USER, ME, messages[-1]["content"])
        opening = len(messages)
        for _ in range(self._max_turns - 1):
            reply = self._meter.complete(Request(list(messages))).content
            sent = sent_in(reply) or [(USER, reply.strip())]
            self._consulted = False
            answers = [
                message(receiver, ME, self._deliver(receiver, text, budget))
                for receiver, text in sent
                if receiver != USER
            ]
            command = next((text for receiver, text in sent if receiver == USER), None)
            if command is not None:
                if command and not self._must_be_held(command, situation):
                    return command
                if command:  # It may have named its choice in other words, so it sees them again.
                    messages.append({"role": "assistant", "content": message(ME, USER, command)})
                    messages.append({"role": "user", "content": message(USER, ME, _NOT_LISTED)})
                break
            said = "\n".join(message(ME, receiver, text) for receiver, text in sent)
            messages.append({"role": "assistant", "content": said})
            messages.append({"role": "user", "content": "\n".join(answers)})
        if len(messages) > opening:
            last = f"{messages[-1]['content']}\n{message(SYSTEM, ME, _LAST_TURN)}"
            messages[-1] = {"role": "user", "content": last}
        reply = self._meter.complete(Request(messages, commands=situation.commands)).content
        return next((text for receiver, text in sent_in(reply) if receiver == USER), reply)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self._notes.read(situation.query)[: self._top_k]

    def _must_be_held(self, command: str, situation: Situation) -> bool:
        """Under every other agent, the embedded model can only send a listed command."""
        embedded = self._meter.settings.provider == "local"
        return embedded and bool(situation.commands) and command not in situation.commands

    def _deliver(self, receiver: str, text: str, budget: RecallBudget | None) -> str:
        try:
            result, failed = self._answer(receiver, text, budget), False
        except BadCallError as error:
            result, failed = f"Error: {error}", True
        arguments = json.dumps({"message": text}, ensure_ascii=False)
        self._recorder.add(
            ToolUse(name=receiver, arguments=arguments, result=result, failed=failed)
        )
        return result

    def _answer(self, receiver: str, text: str, budget: RecallBudget | None) -> str:
        """A watched step has no budget, as the model sees no answer."""
        verb, rest = _split(text)
        if receiver == NOTES and verb != "read" and self._asked:
            raise BadCallError("while you answer a question, you can only read notes.")
        if receiver == NOTES and verb == "rewrite":
            self._notes.rewrite(*_split(rest.lstrip("#")), self._now)
            return "Rewritten."
        if receiver == NOTES and verb != "read":
            number = self._notes.write(rest if verb == "write" else text, self._now)
            return f"Saved as note {number}."
        if budget is None:
            raise BadCallError("while you watch, you can only write notes.")
        if receiver == NOTES:
            return in_time_order(self._read(rest, budget, NOTES)) or "Nothing new was found."
        if receiver == SYSTEM:
            return self._directory(verb, rest.lower())
        if receiver not in self._tools:
            raise BadCallError(unknown("tool", receiver, self._help))
        tool = self._tools[receiver]
        if tool.prompt:
            return self._consult(tool, text)
        # A program can keep what it is sent, so what it prints counts as recall.
        printed = budget.recall(lambda: [run_program(tool, text, self._scratch)], text, receiver)
        return printed[0].text if printed else "Nothing new."

    def _directory(self, verb: str, name: str) -> str:
        if verb == "list_tools":
            return ", ".join(self._help)
        if verb != "help":
            raise BadCallError(_HELP[SYSTEM])
        if name and name not in self._help:
            raise BadCallError(unknown("tool", name, self._help))
        return self._help[name or SYSTEM]

    def _consult(self, tool: ExtraTool, text: str) -> str:
        if self._consulted:
            raise BadCallError("ask one subordinate at a time.")
        self._consulted = True
        messages = [
            {"role": "system", "content": tool.prompt},
            {"role": "user", "content": message(ME, tool.name, text)},
        ]
        return self._meter.complete(Request(messages)).content.strip()

    def _read(self, words: str, budget: RecallBudget, source: str) -> list[Recalled]:
        return budget.recall(lambda: self._notes.read(words)[: self._top_k], words, source)


def _split(text: str) -> tuple[str, str]:
    found = _FIRST_WORD.match(text)
    assert found
    return found[1].lower(), found[2].strip()
