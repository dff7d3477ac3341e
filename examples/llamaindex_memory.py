"""LlamaIndex's long-term memory blocks, as a twagents plug-in. See docs/contestants.md."""

from types import SimpleNamespace
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import FactExtractionMemoryBlock, VectorMemoryBlock
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.embeddings.openai_like import OpenAILikeEmbedding
from llama_index.llms.openai_like import OpenAILike
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import AsyncQdrantClient

from twagents import Recalled, Situation, Step

LABEL_TOKENS = 6
"""The least that an item takes of the budget."""


class Found(BaseNodePostprocessor):
    """Keeps the nodes of the latest search, since the block joins them into one text."""

    nodes: list[BaseNode]

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: Any = None
    ) -> list[NodeWithScore]:
        self.nodes = [scored.node for scored in nodes]
        return nodes


class LlamaIndex:
    """A `VectorMemoryBlock` that holds each step as a message.

    The run's window stands in for the short-term queue of LlamaIndex's `Memory`, which would keep
    21,000 tokens in the prompt and store 3,000 as one item.
    """

    remark = "no extraction"

    def __init__(self, gateway: SimpleNamespace) -> None:
        self.steps_of: dict[str, list[int]] = {}
        self.found = Found(nodes=[])
        self.store = QdrantVectorStore(
            "steps", aclient=AsyncQdrantClient(":memory:"), index_doc_id=False
        )
        self.messages = VectorMemoryBlock(
            vector_store=self.store,
            embed_model=OpenAILikeEmbedding(gateway.model, **client_settings(gateway)),
            node_postprocessors=[self.found],
            format_template="{text}",
        )

    async def remember_many(self, steps: list[Step]) -> None:
        for step in steps:
            if not (text := step.as_text()):
                continue
            if text not in self.steps_of:  # Copies would fill the budget.
                await self.messages.aput([ChatMessage(text, role=step.role or "user")])
            self.steps_of.setdefault(text, []).append(step.number)

    async def remember(self, step: Step) -> None:
        await self.remember_many([step])

    async def recall(self, situation: Situation) -> list[Recalled]:
        if not self.steps_of:  # The store has no collection yet.
            return []
        in_view = {step.as_text() for step in situation.window}
        self.found.nodes = []
        self.messages.similarity_top_k = situation.memory_tokens // LABEL_TOKENS + 1 + len(in_view)
        await self.messages.aget([ChatMessage(situation.query)])
        return [item for item in map(self.as_item, self.found.nodes) if item.text not in in_view]

    async def contents(self) -> list[Recalled]:
        nodes = await self.store.aget_nodes(limit=len(self.steps_of)) if self.steps_of else []
        return sorted(map(self.as_item, nodes), key=lambda item: item.steps)

    def as_item(self, node: BaseNode) -> Recalled:
        # The block's tag names the role, and so does the prompt's label.
        text = node.get_content().partition(">")[2].removesuffix("</message>")
        return Recalled(text, tuple(self.steps_of[text]))


class ExtractingLlamaIndex(LlamaIndex):
    """Adds a `FactExtractionMemoryBlock`, which has the run's model read each session."""

    remark = ""

    def __init__(self, gateway: SimpleNamespace) -> None:
        super().__init__(gateway)
        model = OpenAILike(model=gateway.model, is_chat_model=True, **client_settings(gateway))
        self.extracted = FactExtractionMemoryBlock(llm=model)

    async def remember_many(self, steps: list[Step]) -> None:
        await super().remember_many(steps)
        # A server refuses a `tool` message that answers no call.
        roles = ["assistant" if step.role in ("assistant", "tool") else "user" for step in steps]
        await self.extracted.aput(
            [
                ChatMessage(step.as_text(), role=role)
                for step, role in zip(steps, roles, strict=True)
            ]
        )

    async def recall(self, situation: Situation) -> list[Recalled]:
        # The block has no search: it shows all its facts, whatever is asked.
        return [*map(Recalled, self.extracted.facts), *await super().recall(situation)]

    async def contents(self) -> list[Recalled]:
        return [*map(Recalled, self.extracted.facts), *await super().contents()]


def client_settings(gateway: SimpleNamespace) -> dict[str, Any]:
    """The run has its own time-out and retries. A second try would be paid twice."""
    return {
        "api_base": gateway.base_url,
        "api_key": gateway.api_key,
        "timeout": 86_400,
        "max_retries": 0,
    }
