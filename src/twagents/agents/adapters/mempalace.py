"""MemPalace, through its own MCP server.

In our process it would take one embedder for all episodes, and leave lock files in the home folder.
"""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from langchain_core.embeddings import Embeddings

from twagents.agents.plugins.mcp.answers import ToolError
from twagents.agents.plugins.mcp.memory import McpMemory
from twagents.agents.plugins.mcp.session import Session
from twagents.memory.ranking import TopK, most_items
from twagents.memory.store import DistinctSteps
from twagents.models.gateway import open_gateway
from twagents.models.meter import Meter
from twagents.protocols import Recalled, Situation

_MOST_RESULTS = 100
_LONGEST_QUERY = 200
"""MemPalace cuts a longer query to one sentence, which is seldom the goal."""
_DRAWER = {"wing": "history", "room": "steps", "content": "{text}"}


class _ByPurpose(Embeddings):
    """MemPalace sends queries and documents to an endpoint alike, so we tell them apart."""

    def __init__(self, embedder: Embeddings) -> None:
        self._embedder = embedder
        self.is_searching = False

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        if self.is_searching:
            return list(map(self.embed_query, texts))
        return self._embedder.embed_documents(texts)

    def embed_query(self, text: str) -> list[float]:
        return self._embedder.embed_query(text)


class MemPalace(DistinctSteps):
    """MemPalace: each step is filed as it is, and found by meaning and by keywords."""

    def __init__(
        self,
        embedder: Embeddings,
        meter: Meter,
        scratch: Path,
        cleanup: ExitStack,
        top_k: TopK = None,
    ) -> None:
        super().__init__()
        self._top_k, self._embedder = top_k, _ByPurpose(embedder)
        gateway = cleanup.enter_context(open_gateway(meter, self._embedder))
        self._text_of: dict[str, str] = {}
        self._server = McpMemory.check_options(
            {
                "command": [sys.executable, "-m", "mempalace.mcp_server", "--palace", "palace"],
                "cwd": scratch,
                "env": {
                    "HOME": "{scratch}",
                    "MEMPALACE_EMBEDDING_MODEL": "openai-compat",
                    "MEMPALACE_EMBEDDING_API_URL": gateway.base_url,
                    "MEMPALACE_EMBEDDING_API_KEY": gateway.api_key,
                    "MEMPALACE_EMBEDDING_API_MODEL": gateway.model,
                    "no_proxy": "*",
                },
                "store": {"tool": "mempalace_add_drawer", "arguments": _DRAWER},
                "search": {
                    "tool": "mempalace_search",
                    "arguments": {"query": "{query}", "limit": "{limit}"},
                },
                "url": None,
                "headers": None,
            }
        )
        self._session = Session(self._server)

    def recall(self, situation: Situation) -> list[Recalled]:
        if not self._text_of:
            return []
        in_view = {step.as_text() for step in situation.window}
        most = most_items(self._top_k, situation.memory_tokens)
        limit = min(most + len(in_view), _MOST_RESULTS)
        found = self._call(self._server.search, query=situation.query[:_LONGEST_QUERY], limit=limit)
        # A long step is filed in parts, and each part names the whole step's drawer.
        hits = [(hit["text"], self._text_of[hit["drawer_id"]]) for hit in found["results"]]
        return [
            Recalled(text, tuple(self._seen_at[step])) for text, step in hits if step not in in_view
        ][:most]

    def contents(self) -> list[Recalled]:
        return self._recalled(self._text_of.values())

    def close(self) -> None:
        self._session.close()

    def _put(self, text: str) -> None:
        if content := text.replace("\0", "").strip():  # It refuses a NUL, and an empty text.
            self._text_of[self._call(self._server.store, text=content)["drawer_id"]] = text

    def _call(self, use: Any, **values: Any) -> dict[str, Any]:
        self._embedder.is_searching = use is self._server.search
        answer = json.loads(self._session.call(use, values).content[0].text)
        if answer.get("error"):
            raise ToolError(f"{use.tool} failed: {answer['error']}")
        return answer
