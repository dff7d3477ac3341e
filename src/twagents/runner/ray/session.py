"""Connects to a Ray cluster, or starts one on this machine, and leaves nothing behind."""

import logging
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from twagents.errors import InputError
from twagents.libraries import from_extra

with from_extra("ray"):
    import ray

_CONNECT_SECONDS = 5
_OBJECT_STORE_BYTES = 256 * 2**20


def check_address(address: str) -> None:
    """Ray itself tries an address for minutes before it gives up."""
    if address in ("local", "auto"):
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or parts.scheme not in ("", "ray"):
        raise InputError(f'--ray: "{address}" must be local, auto, HOST:PORT or ray://HOST:PORT.')
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(
            f"--ray: cannot reach {address} ({error.strerror or error}). "
            "Give the address that `ray start --head` printed, or use --ray local."
        ) from None


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    if ray.is_initialized():
        if address != "auto":
            raise InputError('--ray: this process is connected to a cluster. Use it with "auto".')
        yield
        return
    with ExitStack() as stack:
        options = stack.enter_context(on_loopback()) if address == "local" else {}
        stack.callback(ray.shutdown)
        _start(address, options)
        yield


def _start(address: str, options: dict[str, Any]) -> None:
    # Ray's handler would exit without saying how to continue.
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except Exception as error:  # Ray raises built-in errors of many kinds, and bare Exceptions.
        cause = " ".join(str(error).split())[:400].rstrip(".")
        hint = "Run twagents on one of the cluster's nodes, with its versions of Ray and Python."
        raise InputError(
            f"--ray: cannot use {address} ({cause}). {'' if address == 'local' else hint}".strip()
        ) from error
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)


@contextmanager
def on_loopback() -> Iterator[dict[str, Any]]:
    """Options for a one-node cluster that talks to no other address. Ray has no such switch."""
    with (
        # As on macOS, the node's address is then 127.0.0.1.
        mock.patch.dict("os.environ", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with dashboard and statistics off, this server probes the clouds' metadata addresses.
        mock.patch("ray._private.node.Node.start_api_server", _start_no_server),
        # A short path, because Ray puts its sockets there.
        tempfile.TemporaryDirectory("", "twagents-", "/tmp", ignore_cleanup_errors=True) as folder,
    ):
        yield {
            "include_dashboard": False,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # Ray would ask Google's metadata server about one.
            "object_store_memory": _OBJECT_STORE_BYTES,
            "_temp_dir": folder,
        }


def _start_no_server(node: Any, **_: Any) -> None:
    node._webui_url = ""
