"""The server's own process. It reads its settings from stdin, and ends when stdin closes."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

HOST = "127.0.0.1"
# One slot, so that a reply never depends on what it was batched with.
_SLOTS, _CACHE_MIB = 1, 2048


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_stdin).start()
    try:
        (_serve_with_program if settings["program"] else _serve_with_wheel)(settings)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
    _end()


def _serve_with_wheel(settings: dict[str, Any]) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["weights"]
    params.chat_template = settings["template"]
    params.n_ctx = settings["context"]
    params.api_keys = [settings["key"]]
    params.hostnames = [HOST]
    params.port = 0
    params.ui = False
    params.n_parallel = _SLOTS
    params.cache_ram_mib = _CACHE_MIB
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.verbosity = 1
    server = xllamacpp.Server(params)
    print(f"listening at {server.listening_address}", flush=True)
    threading.Event().wait()


def _serve_with_program(settings: dict[str, Any]) -> None:
    import httpx

    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    options = {
        "--model": settings["weights"],
        "--ctx-size": settings["context"],
        "--host": HOST,
        "--port": port,
        "--parallel": _SLOTS,
        "--cache-ram": _CACHE_MIB,
        "--threads": settings["threads"],
        "--verbosity": 1,
    } | ({"--chat-template": settings["template"]} if settings["template"] else {})
    words = [str(word) for option in options.items() for word in option]
    server = subprocess.Popen(
        [settings["program"], "--jinja", "--no-webui", *words],
        env=os.environ | {"LLAMA_API_KEY": settings["key"]},  # Anyone can read a command line.
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    address = f"http://{HOST}:{port}"
    while server.poll() is None:
        with suppress(httpx.TransportError):
            if httpx.get(f"{address}/health", trust_env=False).is_success:
                print(f"listening at {address}", flush=True)
                server.wait()
        time.sleep(0.1)


def _end_with_stdin() -> None:
    sys.stdin.read()
    _end()


def _end() -> None:
    """Ends this process and its children. A normal exit would wait for the current reply."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
