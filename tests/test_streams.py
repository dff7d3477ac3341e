"""A child's channel to its parent holds only what it sends."""

import subprocess
import sys

from twagents.streams import await_channel

CHILD = """
import os, sys
from twagents.streams import send, take_streams

print("starting", end="", flush=True)
requests, replies = take_streams()
print("printed")
os.write(1, b"written")
send(replies, sys.stdin.buffer.read() + b"got " + requests.read())
"""


def test_other_code_neither_reads_from_it_nor_prints_into_it():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", CHILD], **pipes) as child:
        child.stdin.write(b"\r\n\x1a")
        child.stdin.close()
        await_channel(child.stdout)
        assert child.stdout.read() == b"got \r\n\x1a"
        assert child.stderr.read() == b"printed\nwritten"
