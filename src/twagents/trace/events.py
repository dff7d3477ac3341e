"""The events of a trace. A trace is one `Start`, other events in time order, and one `End`.

Events belong to the latest `Played` before them: first those of remembering that step, then
those of deciding on the next command. In a history, the step is followed by the questions that
stand there: an `Asked`, then for each budget the reads and calls that end in an `Answer`.
"""

import operator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.dataclasses import dataclass

from twagents.trace.conditions import Conditions, Role
from twagents.trace.evidence import Evidence, Question

FORMAT = 3
"""Of a trace and of a run's `experiment.yaml`. Every earlier format must still open."""

Status = Literal["won", "lost", "out_of_steps", "finished", "crashed", "error"]
"""`finished` ends a history whose questions were all asked. Nothing was won or lost in it."""
Purpose = Literal["acting", "remembering"]


class Start(BaseModel):
    event: Literal["start"] = "start"
    format: int = FORMAT
    agent: str
    """The label, which is unique in a run."""
    family: str = ""
    """The label without its budget, where each budget of a sweep is an episode of its own."""
    role: Role = "memory"
    contestant: str
    """What the label stands for: `retrieval`, `oracle_memory`, `my_memory.py:MyMemory`."""
    remark: str = ""
    """What every table must say beside the label, such as "no extraction"."""
    model: str | None = None
    """None for an agent that uses no model."""
    suite: str
    game: str
    """Unique in a run, and the same for all agents: results are paired by it."""
    options: dict[str, Any] = {}
    """The game's dials and other options."""
    seed: int = 0
    repeat: int = 0
    cluster: str
    """Repeats of a game and the episodes of a series share it: together they are one sample."""
    part: int = 0
    """The episode's place in its series."""
    scored: bool = True
    """False for an episode that only shows what a later one asks. It has costs, but no result."""
    mode: Literal["guided", "free"] = "free"
    goal: str = ""
    window: int = 1
    memory_tokens: int = 512
    """The largest, in a history whose questions are asked at several budgets."""
    reader: Literal["model", "exact"] = "model"
    """With `exact`, the memory is read and no answer is asked for."""
    rule_player: bool = False
    """The rule player chose the commands. A `model` then only served the memory."""
    evidence: Evidence | None = None
    walkthrough: tuple[str, ...] | None = None
    """In free play of a game that is no probe, the game's own solution."""
    conditions: Conditions | None = None
    """Format 1 lacks them: see `conditions.recorded_conditions`."""


# A long history has millions of this event and of `Remember`. A model takes five times the memory.
@dataclass(slots=True, kw_only=True)
class Played:
    """A step of the game. The first is its opening text, with no command."""

    event: Literal["step"] = "step"
    number: int
    command: str | None = None
    observation: str
    by: Literal["game", "script", "agent"]
    invalid: bool = False
    score: int = 0
    time: str | None = None
    role: str | None = Field(default=None, exclude_if=operator.not_)
    session: str | None = Field(default=None, exclude_if=operator.not_)

    @property
    def text(self) -> str:
        """As a memory gets it from `Step.as_text`."""
        return f"> {self.command}\n{self.observation}" if self.command else self.observation


class Asked(BaseModel):
    """A question of a history. A probe that is played in the engine has only `Start.evidence`."""

    event: Literal["question"] = "question"
    question: Question


class Answer(BaseModel):
    """The latest question has been put at one budget. Its reads and calls come just before."""

    event: Literal["answer"] = "answer"
    memory_tokens: int
    reply: str | None = None
    """None where no answer was asked for: under the exact reader, or with none to compare."""
    choice: str | None = None
    """The choice that the reply names, if it names one."""
    seconds: float | None = Field(default=None, exclude_if=lambda seconds: seconds is None)
    """From the question to the reply, with its reads and calls. Formats 1 and 2 lack it."""


class ErrandEnd(BaseModel):
    """An errand is over. Its choices are the questions before it whose ids start with its own."""

    event: Literal["errand"] = "errand"
    id: str
    kind: str
    goal: str
    budgets: tuple[int, ...]
    """Several only for an agent that ignores the budget."""
    done: bool = False
    steps: int = 0
    shortest: int
    """The steps that it takes where every choice is right."""
    allowance: int


class ToolCall(BaseModel):
    id: str = ""
    name: str
    arguments: str
    """JSON as the model wrote it, so possibly malformed."""


class Call(BaseModel):
    """A model call. Tokens and dollars are None where they are unknown."""

    event: Literal["call"] = "call"
    purpose: Purpose
    messages: list[dict[str, Any]]
    """The exact prompt, in OpenAI's chat format."""
    tools: list[str] = []
    content: str = ""
    tool_calls: list[ToolCall] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    dollars: float | None = None
    seconds: float = 0.0
    faults: list[str] = []
    """Any of `empty`, `cut_at_limit`, `no_usage`, `tool_call_in_text`, `prompt_maybe_cut`."""


class ToolUse(BaseModel):
    event: Literal["tool"] = "tool"
    name: str
    arguments: str
    result: str
    failed: bool = False


class Item(BaseModel):
    text: str
    steps: tuple[int, ...] = ()
    more_steps: int = Field(default=0, exclude_if=operator.not_)
    """How many more it has, between the first of `steps` and the second."""
    labelled_by_harness: bool = Field(default=False, exclude_if=operator.not_)
    """The memory named no steps, and `steps` are those that the text quotes."""
    cut_off: str = Field(default="", exclude_if=operator.not_)
    """If the budget cut the text, how it went on."""
    stamp: str = Field(default="", exclude_if=operator.not_)
    """The date and the role that the prompt shows before the text."""


class Recall(BaseModel):
    """A memory read. A decision may have several; `items` are those that reached the prompt."""

    event: Literal["recall"] = "recall"
    source: str = "recall"
    """`recall`, or the name of the tool that searched."""
    query: str = ""
    items: list[Item] = []
    every_step: bool = False
    """All steps so far were recalled, and are not listed again: `full_history`, read exactly."""
    dropped: int = 0
    """Items that the memory returned and that did not fit the budget."""
    dropped_steps: list[int] = []
    """The steps that the best 50 of those name or quote."""
    tokens: int = 0
    seconds: float = 0.0
    embedding_seconds: float = Field(default=0.0, exclude_if=operator.not_)
    """The embedder's part of `seconds`."""


@dataclass(slots=True, kw_only=True)
class Remember:
    """The agent was shown the latest steps. The time includes model calls, and a `flush`."""

    event: Literal["remember"] = "remember"
    seconds: float
    embedding_seconds: float = Field(default=0.0, exclude_if=operator.not_)
    """The embedder's part of `seconds`."""
    steps: int = Field(default=1, exclude_if=lambda steps: steps == 1)
    """How many it got at once."""


class Write(BaseModel):
    """A memory write, from a memory that reports them."""

    event: Literal["write"] = "write"
    store: str
    action: Literal["create", "update", "delete"] = "create"
    text: str


class Contents(BaseModel):
    """What the memory held at the last decision. Absent if it cannot list its contents.

    Guided cooking also counts them before each decision.
    """

    event: Literal["contents"] = "contents"
    count: int
    characters: int
    items: list[Item] | None = None
    """Listed at a probe's question, and at the end of a history."""


class Note(BaseModel):
    """Anything else that a contestant reports, such as a cache hit."""

    event: Literal["note"] = "note"
    name: str
    data: dict[str, Any] = {}


class End(BaseModel):
    event: Literal["end"] = "end"
    status: Status
    score: int = 0
    max_score: int = 0
    """0 for a game without a quest."""
    reason: str = ""
    """For `error`, the cause; for `crashed`, the traceback."""
    embedding_calls: int = 0
    cut_steps: int = 0
    """Stored texts whose end was not embedded, as they were too long for the embedder."""
    seconds: float = 0.0
    embedding_seconds: float | None = None
    """The embedder's part of `seconds`. A cached vector counts at what it took when it was made."""
    embedded_tokens: int | None = None
    """By the tokenizer of budgets. Formats 1 and 2 lack this and `embedding_seconds`."""


Event = Annotated[
    Start
    | Played
    | Asked
    | Answer
    | ErrandEnd
    | Call
    | ToolUse
    | Recall
    | Remember
    | Write
    | Contents
    | Note
    | End,
    Field(discriminator="event"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
"""Reads and writes any event."""
