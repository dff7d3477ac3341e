"""The server's own process. It reads its settings from stdin, and ends when stdin closes."""

import json
import os
import sys

import xllamacpp


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["weights"]
    params.chat_template = settings["template"]
    params.n_ctx = settings["context"]
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    # One slot, so that a reply never depends on what it was batched with.
    params.n_parallel = 1
    params.cache_ram_mib = 2048
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.verbosity = 1
    server = xllamacpp.Server(params)
    print(f"listening at {server.listening_address}", flush=True)
    sys.stdin.read()
    os._exit(0)  # A normal exit would wait for the reply being written.


if __name__ == "__main__":
    main()
