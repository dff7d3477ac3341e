"""The loop in which the model talks to the game, its notes and its tools, all in plain text."""

import json
import re
from collections.abc import Sequence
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
from twagents.memory.sessions import is_session, numbers_of, place_of, transcript
from twagents.models.meter import Meter
from twagents.models.provider import Reply, Request
from twagents.protocols import Recalled, Situation, Step
from twagents.tools.cut_replies import note_if_cut
from twagents.tools.tool import BadCallError
from twagents.trace.events import ToolUse
from twagents.trace.recorder import Recorder

_PROTOCOL = f"""You are {ME}, and you speak in messages.
Send your command: {message(ME, USER, "the command")}
Keep a fact, as you will forget this step: {message(ME, NOTES, "write the fact")}
Look in your notes: {message(ME, NOTES, "read some words")}
Find more tools: {message(ME, SYSTEM, "list_tools")}"""
_ANSWERING = f"""You are {ME}, and you speak in messages.
Send your answer: {message(ME, USER, "the answer")}
Look in your notes: {message(ME, NOTES, "read some words")}
Find more tools: {message(ME, SYSTEM, "list_tools")}"""
_WATCHING = f"You are {ME}. For now you only watch. Write a note of what each step says."
# Given a form to fill in, a small model copies the form. Given an example, it follows suit.
_EXAMPLE = "The ferry leaves from the stone pier."
_READING = (
    f"You are {ME}. For now you only watch. Write down every fact that could matter later, "
    "one to a line, each with its exact names."
)
_EXAMPLE_SESSION = f"{_EXAMPLE} Thanks for asking.\nIt sails at noon."
_EXAMPLE_NOTES = f"{_EXAMPLE}\nThe ferry sails at noon."
_GAME, _ASKER = "The game. Send it one command.", "Has asked you a question. Send your answer."
_HELP = {
    SYSTEM: 'Send "list_tools", or "help" and the name of a tool.',
    NOTES: 'Your notes. Send "write" and a text, "rewrite" with the number of a note and its new '
    'text, or "read" and words to look for.',
}
_ADVISER = ExtraTool(
    name="adviser",
    help="Answers one question. It knows only what you tell it.",
    prompt="You advise the player of a text game. Answer in one or two sentences.",
)
_CHAT_ADVISER = _ADVISER.model_copy(
    update={"prompt": "You advise on a conversation. Answer in one or two sentences."}
)
_BEFORE_A_NOTE = re.compile(r"^(?:write\b[\s:]*)?(?:[-*] +)?")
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
        if prompter.is_chat:
            tools = tuple(_CHAT_ADVISER if tool == _ADVISER else tool for tool in tools)
        self._tools = {tool.name: tool for tool in tools}
        self._help = {USER: _GAME} | _HELP | {tool.name: tool.help for tool in tools}
        self._notes = Notes(recorder)
        self.contents = self._notes.contents
        self.save, self.load = self._notes.save, self._notes.load
        self._now: tuple[int, ...] = (0,)
        self._consulted = self._asked = False

    def observe(self, step: Step) -> None:
        self._now, self._asked = (step.number,), False
        if not step.watched:
            return
        example = f"> listen\n{_EXAMPLE}", _EXAMPLE
        reply = self._watch(_WATCHING, example, step.as_text()).content.strip()
        for receiver, text in sent_in(reply) or [(NOTES, f"write {reply}")]:
            self._deliver(receiver, text, None)

    def remember_many(self, steps: Sequence[Step]) -> None:
        if not is_session(steps, is_chat=self._prompter.is_chat):
            for step in steps:
                self.observe(step)
            return
        self._now, self._asked = numbers_of(steps), False
        reply = self._watch(_READING, (_EXAMPLE_SESSION, _EXAMPLE_NOTES), transcript(steps))
        note_if_cut(reply, self._recorder)
        sent = sent_in(reply.content, most=None) or [(NOTES, reply.content)]
        lines = [line for receiver, text in sent if receiver == NOTES for line in text.splitlines()]
        whole = lines[:-1] or lines if reply.cut else lines
        notes = [note for line in whole if (note := _BEFORE_A_NOTE.sub("", line.strip()))]
        for note in notes:
            self._deliver(NOTES, f"write {note}", None)
        if not notes:
            self._recorder.note("nothing_extracted", **place_of(steps))

    def act(self, situation: Situation) -> str:
        budget = self._prompter.budget(situation)
        self._asked = situation.is_question
        recalled = self._read(situation.query, budget, "recall") if self._read_first else []
        answering = self._prompter.is_chat or (situation.is_question and not situation.commands)
        self._help[USER] = _ASKER if answering else _GAME
        wanted, listed = ("answer", "choices") if answering else ("command", "commands")
        protocol = _ANSWERING if answering else _PROTOCOL
        messages = self._prompter.messages(situation, recalled, protocol)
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
                    refusal = message(USER, ME, f"That is not one of the {listed}.")
                    messages.append({"role": "user", "content": refusal})
                break
            said = "\n".join(message(ME, receiver, text) for receiver, text in sent)
            messages.append({"role": "assistant", "content": said})
            messages.append({"role": "user", "content": "\n".join(answers)})
        if len(messages) > opening:
            last_turn = f"No turn is left for tools. Reply with the {wanted} alone."
            last = f"{messages[-1]['content']}\n{message(SYSTEM, ME, last_turn)}"
            messages[-1] = {"role": "user", "content": last}
        reply = self._meter.complete(Request(messages, commands=situation.commands)).content
        return next((text for receiver, text in sent_in(reply) if receiver == USER), reply)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self._notes.read(situation.query)[: self._top_k]

    def _watch(self, task: str, example: tuple[str, str], text: str) -> Reply:
        """Asks for notes on `text`, after an example of a text and its notes."""
        seen, noted = example
        messages = [
            {"role": "system", "content": f"{self._prompter.instructions} {task}"},
            {"role": "user", "content": message(USER, ME, seen)},
            {"role": "assistant", "content": message(ME, NOTES, f"write {noted}")},
            {"role": "user", "content": message(USER, ME, text)},
        ]
        return self._meter.complete(Request(messages))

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
