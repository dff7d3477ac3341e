"""An AgentScope agent with its `Mem0Middleware`."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from langchain_core.embeddings import Embeddings
from pydantic import Field, SecretStr

from twagents.agents.acting import acting
from twagents.agents.adapters.library import importing
from twagents.agents.adapters.mem0 import Infer, Mem0
from twagents.agents.adapters.turns import SILENCE, Turns
from twagents.agents.budget import RecallBudget
from twagents.agents.labels import labelled
from twagents.agents.prompt import Prompter
from twagents.memory.ranking import TopK, most_items
from twagents.memory.sessions import is_session, place_of, transcript
from twagents.models.gateway import open_gateway
from twagents.models.meter import Meter
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import ToolCall
from twagents.trace.library_log import reporting
from twagents.trace.recorder import Recorder

_WATCHING = "For now you only watch. Save what this step says, so that you can use it later."
_READING = "For now you only watch. Save every fact that could matter later, all in one call."
_NEVER_COMPRESS = 10**8


class AgentScope:
    """AgentScope's agent, which reaches mem0 through a middleware, its own tools, or both."""

    def __init__(
        self,
        embedder: Embeddings,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        scope: str,
        cleanup: ExitStack,
        mode: Annotated[
            Literal["static_control", "agent_control", "both"],
            Field(description="who saves and searches: the middleware, the model, or both"),
        ] = "both",
        infer: Infer = True,
        top_k: TopK = None,
        max_turns: Annotated[int, Field(ge=1, le=100, description="replies a decision")] = 4,
    ) -> None:
        self._prompter, self._recorder = prompter, recorder
        self._by_tools = mode != "static_control"
        self._memory = Mem0(embedder, meter, prompter, recorder, scope, cleanup, infer, top_k)
        self.contents, self.load = self._memory.contents, self._memory.load
        self._client = _Client(self._memory, recorder, top_k, automatic=mode != "agent_control")
        self._turns = Turns(meter, recorder, max_turns, self._review)
        own = cleanup.enter_context(open_gateway(meter, embedder, self._turns))
        self._loop = cleanup.enter_context(asyncio.Runner())
        self._unanswered: Step | None = None
        with importing("as"):
            from agentscope.agent import Agent, InjectionConfig, ReActConfig
            from agentscope.credential import OpenAICredential
            from agentscope.message import UserMsg
            from agentscope.middleware import Mem0Middleware
            from agentscope.model import OpenAIChatModel
            from agentscope.tool import Toolkit

        middleware = Mem0Middleware(user_id=scope, client=self._client, mode=mode)
        toolkit = Toolkit(self._loop.run(middleware.list_tools()))
        self._model = OpenAIChatModel(
            OpenAICredential(api_key=SecretStr(own.api_key), base_url=own.base_url),
            own.model,
            stream=False,
            max_retries=0,
            context_size=_NEVER_COMPRESS,
            client_kwargs={"timeout": None, "max_retries": 0},
        )
        self._new_message = lambda text: UserMsg("user", text)
        self._new_agent = lambda system: Agent(
            "player",
            system,
            self._model,
            toolkit,
            [middleware],
            react_config=ReActConfig(max_iters=max_turns + 1),
            injection_config=InjectionConfig(inject_runtime_state=False),  # The time of day.
        )

    def observe(self, step: Step) -> None:
        self._watch()
        self._unanswered = step
        if step.watched:
            self._watch()

    def remember_many(self, steps: Sequence[Step]) -> None:
        if is_session(steps, is_chat=self._prompter.is_chat):
            self._watch()
            self._reply_to(steps, _READING)
        else:
            for step in steps:
                self.observe(step)

    def act(self, situation: Situation) -> str:
        act, words = acting(situation, is_chat=self._prompter.is_chat)
        words = words if self._by_tools else ""
        system, user = self._prompter.messages(situation, (), words, searching=self._by_tools)
        if situation.is_question:
            self._watch()
            step, withheld = None, "add_memory"
        else:
            step, withheld, self._unanswered = situation.window[-1], "", None
        text = step.as_text() if step else situation.query
        self._turns.decide(text, user["content"], situation.commands, withheld, act)
        self._client.begin([step] if step else [], (situation, self._prompter.budget(situation)))
        return self._reply(system["content"], text)

    def recall(self, situation: Situation) -> list[Recalled]:
        """What the middleware finds before a reply."""
        self._watch()
        return self._memory.recall(situation)

    def save(self, folder: Path) -> None:
        self._watch()
        self._memory.save(folder)

    def close(self) -> None:
        self._loop.run(self._model.client.close())
        self._memory.close()

    def _watch(self) -> None:
        step, self._unanswered = self._unanswered, None
        if step:
            self._reply_to([step], _WATCHING)

    def _reply_to(self, steps: Sequence[Step], task: str) -> None:
        """The middleware only stores what the agent replies to, so watched steps get a reply."""
        if not (text := transcript(steps)):
            return
        self._turns.watch(text, "add_memory" if self._by_tools else "")
        self._client.begin(steps, None)
        self._reply(f"{self._prompter.instructions} {task}", text)
        if not self._client.has_added:
            self._recorder.note("nothing_extracted", **place_of(steps))

    def _reply(self, system: str, message: str) -> str:
        # An agent keeps its whole history. A new one has only the window, which is in the prompt.
        self._agent = self._new_agent(system)

        async def reply() -> Any:
            with reporting(self._recorder):
                return await self._agent.reply(self._new_message(message))

        text = self._loop.run(reply()).get_text_content()
        if self._client.failure:
            raise self._client.failure
        return "" if text in (None, SILENCE) else text

    def _review(self, call: ToolCall, result: str) -> tuple[str, bool]:
        blocks = self._agent.state.context[-1].get_content_blocks("tool_result")
        return result, any(block.id == call.id and block.state != "success" for block in blocks)


class _Client:
    """What the middleware takes for mem0: the same `Memory`, traced and held to the budget."""

    def __init__(
        self, memory: Mem0, recorder: Recorder, top_k: int | None, *, automatic: bool
    ) -> None:
        self._top_k = top_k
        self._memory, self._recorder, self._automatic = memory, recorder, automatic
        self.failure: Exception | None = None
        """The failure is kept here, because the middleware would only log it."""

    def begin(self, steps: Sequence[Step], decision: tuple[Situation, RecallBudget] | None) -> None:
        """Without steps it is a question, and nothing is stored."""
        self._steps, self._decision, self._opening = steps, decision, self._automatic
        self.has_added = False

    async def search(self, query: str, *, filters: Any, top_k: int) -> list[str]:
        opening, self._opening = self._opening, False
        if self._decision is None:
            return []
        situation, budget = self._decision
        query, source = (situation.query, "recall") if opening else (query, "search_memory")
        top_k = most_items(self._top_k, budget.left) if opening else top_k
        if not query.strip() or top_k < 1:
            raise ValueError("give words to search for, and a limit of 1 or more.")
        try:
            found = budget.recall(
                lambda: self._memory.search(query, situation, top_k), query, source
            )
        except Exception as error:
            self.failure = error
            raise
        return [labelled(item) for item in sorted(found, key=lambda item: item.steps)]

    async def add(self, messages: list[Any], *, user_id: str, infer: bool = True) -> dict[str, Any]:
        if not self._steps:
            return {"results": []}
        said = [message for message in messages if message["content"].strip() not in ("", SILENCE)]
        if not said:
            raise ValueError("there is nothing to save.")
        self.has_added = True
        try:
            with self._recorder.remembering():
                if self._decision is None and messages[-1]["role"] == "assistant":
                    # The middleware writes all that was watched as one message of the user's.
                    self._memory.remember_many(self._steps)
                    return {"results": []}
                added = self._memory.add(said, self._steps, infer)
        except Exception as error:
            self.failure = error
            raise
        # add_memory shows this to the model. Extraction can bring up earlier steps, and they
        # would pass the budget.
        return {"results": [row["event"] for row in added["results"]]}
