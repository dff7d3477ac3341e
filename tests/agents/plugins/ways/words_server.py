"""The memory of words.py, behind the official SDK's server."""

import sys
from collections import defaultdict

from mcp.server import MCPServer
from word_rank import ranked

server, texts = MCPServer("words", log_level="ERROR"), defaultdict(list)
waiting = defaultdict(list)


@server.tool()
def add(user: str, text: str) -> str:
    texts[user].append(text)
    return "stored"


@server.tool()
def add_messages(user: str, messages: list[dict[str, str]]) -> str:
    waiting[user] += [message["content"] for message in messages]
    return "queued"


@server.tool()
def index(user: str) -> None:
    texts[user] += waiting.pop(user)


@server.tool()
def find(user: str, query: str, top_k: int) -> list[str]:
    return ranked(texts[user], query)[:top_k]


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
