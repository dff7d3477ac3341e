"""A child process's standard input and output, as its private channel to its parent.

Windows hands a child no other open file. A plug-in's own interpreter runs this file too, so it
may use only the standard library of Python 3.9.
"""

import os
import sys
from typing import IO

_TAKEN = b"twagents: channel open\n"


def take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """In the child. Other code then reads no input, and what it prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    send(replies, _TAKEN)
    return requests, replies


def await_channel(replies: IO[bytes]) -> None:
    """In the parent. Skips what the child printed as it started, in a `sitecustomize` or so."""
    for line in replies:
        if line.endswith(_TAKEN):
            return


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(message)
    stream.flush()
