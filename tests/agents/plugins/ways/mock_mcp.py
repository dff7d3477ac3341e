"""A server that starts in milliseconds and fails on request. It keeps notes in the file $NOTES."""

import json
import os
import sys
from pathlib import Path

ARGUMENTS = {"add": ["text", "user", "step", "time", "auth"], "find": ["query", "user", "limit"]}
ARGUMENTS |= {"add_many": ["chat", "user"], "index": ["user"]}


def answer(request, notes):
    params = request.get("params", {})
    if request["method"] == "initialize":
        about = {"name": "mock", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}
    elif request["method"] == "tools/list":
        result = {"tools": [listed(name) for name in ARGUMENTS]}
    elif request["method"] == "tools/call":
        result = called(params["name"], params["arguments"], notes)
    else:
        return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "?"}}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def listed(name):
    schema = {"properties": {it: {} for it in ARGUMENTS[name]}, "required": ARGUMENTS[name][:1]}
    return {"name": name, "inputSchema": {"type": "object", **schema}}


def called(tool, arguments, notes):
    query = arguments.get("query", "")
    if query == "exit":
        sys.exit("out of luck")
    if query == "echo":
        given = json.dumps([sys.argv, [it for it in os.environ.values() if "MARK" in it], notes])
        print(given, flush=True)
        print(given, file=sys.stderr, flush=True)
        return {"isError": True, "content": [{"type": "text", "text": given}]}
    if query.startswith("fail "):
        return {"isError": True, "content": [{"type": "text", "text": query}]}
    if tool == "add":
        notes.append(arguments)
    if tool == "add_many":
        notes += [it | {"user": arguments["user"]} for it in arguments["chat"]["messages"]]
    found = [it for it in notes if it.get("user") == arguments.get("user")]
    text = "Not ready." if query == "prose" else json.dumps({"found": found})
    return {"content": [{"type": "text", "text": text}]}


if __name__ == "__main__":
    file = Path(os.environ["NOTES"])
    notes = json.loads(file.read_text()) if file.exists() else []
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps(answer(request, notes)), flush=True)
    file.write_text(json.dumps(notes))
