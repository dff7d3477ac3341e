"""An OpenAI-compatible server whose model is a script, and which keeps what it was sent."""

import hashlib
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = "drop the connection"
TRICKLE = "send line breaks for ever"


def text_of(body):
    """All that a request shows the model, but for its tools."""
    return "\n".join(_content(message) for message in body["messages"])


def tools_of(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


def is_check(body):
    """One of the calls with which a run proves that its model answers."""
    return "Confirm that you are ready" in text_of(body)


def say(content):
    return {"content": content}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "x", "type": "function", "function": function}]}


def choose(text):
    """The command that a sentence of the prompt ties to the goal; else one by the prompt's hash."""
    listed = re.search(r"^Commands:\n(.+?)(?:\n\n|\Z)", text, re.M | re.S)
    commands = listed[1].split("\n") if listed else ["look"]
    if goal := re.search(r"holds the (\w+)|Find the (\w+)", text):
        for sentence in re.split(r"[.?\n]", text):
            named = [it for it in commands if it.startswith("open") and it.split()[1] in sentence]
            if (goal[1] or goal[2]) in sentence and len(named) == 1:
                return named[0]
    return commands[hashlib.sha256(text.encode()).digest()[0] % len(commands)]


def reader(body):
    """A model that saves what it sees, searches once, and acts on what its prompt holds."""
    text, tools = text_of(body), tools_of(body)
    last = body["messages"][-1]
    if tools == ["manage_memory"]:
        return call("manage_memory", content=_content(last).rpartition("\n")[2])
    if "Fact" in tools:
        session = re.search(r"(.+)\n</session", text)
        return call("Fact", content=session[1])
    if "Facts" in tools:
        return call("Facts", facts=[re.search(r"(.+)\n</session", text)[1]])
    searches = [name for name in tools if name.startswith("search_")]
    if searches and last["role"] != "tool":
        return call(
            searches[0], query=re.search(r"(?:(?:Goal|Question):\n|Today is \S+ )(.+)", text)[1]
        )
    return call("act", command=choose(text)) if "act" in tools else say(choose(text))


def completion(body, message, **changes):
    """A whole answer. Its token counts follow from the request, so they can be checked."""
    usage = {
        "prompt_tokens": len(text_of(body)) // 4 + 1,
        "completion_tokens": len(json.dumps(message)) // 8,
    }
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    return {"id": "c", "model": body["model"], "choices": [choice], "usage": usage, **changes}


def word_vector(text, size=64):
    vector = [0.01] * size
    for word in re.findall(r"\w+", text.lower()):
        vector[hashlib.sha256(word.encode()).digest()[0] % size] += 1
    return vector


class ScriptedServer:
    """`model(body)` gives a message, or a whole answer.

    `fault(body)` may give (status, payload, headers), DROP, TRICKLE, or seconds to stall and then
    drop. A payload of bytes is sent as it is.
    """

    def __init__(self, model=reader):
        self.model, self.fault, self.delay = model, lambda body: None, 0
        self.requests, self.usage, self.keys = [], [], set()
        """`requests` and `usage` hold the answered chat requests, without the opening check."""
        self.closed = False
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def settings(self, **changes):
        """The `model:` section that reaches this server."""
        return {"name": "openai:scripted", "base_url": self.url, **changes}

    def close(self):
        self.fault, self.closed = lambda body: DROP, True
        self._http.shutdown()
        self._http.server_close()

    def answer(self, path, body):
        if path.endswith("/embeddings"):
            vectors = enumerate(map(word_vector, body["input"]))
            return {"data": [{"index": at, "embedding": it} for at, it in vectors]}
        if is_check(body):
            tools = tools_of(body)
            return completion(body, call(tools[0], answer="yes") if tools else say("ready"))
        time.sleep(self.delay)
        answer = self.model(body)
        answer = answer if "choices" in answer else completion(body, answer)
        self.requests.append(body)
        self.usage.append(answer.get("usage"))
        return answer


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        script = self.server.script
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        if len(sent) < int(self.headers["Content-Length"]):
            raise ConnectionError
        body = json.loads(sent)
        script.keys.add(self.headers["Authorization"])
        fault = script.fault(body)
        if fault == DROP or isinstance(fault, float):
            time.sleep(0 if fault == DROP else fault)
            self.close_connection = True
            return
        if fault == TRICKLE:
            self.send_response(200)
            self.send_header("Connection", "close")
            self.end_headers()
            while not script.closed:
                self.wfile.write(b"\n")
                time.sleep(0.05)
            return
        status, payload, headers = fault or (200, script.answer(self.path, body), {})
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        if "Content-Length" not in headers:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _content(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(it["text"] for it in content)
