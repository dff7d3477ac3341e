"""The tools that an experiment adds: programs, and subordinate agents."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from pydantic import BaseModel, ConfigDict, Field, model_validator

from twagents.agents.memento.protocol import ME, NOTES, SYSTEM, USER
from twagents.keys import without_keys
from twagents.tools.tool import BadCallError

_MOST_BYTES = 1_000_000


class ExtraTool(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    help: str
    command: tuple[str, ...] = ()
    """A program and its arguments. No shell reads them, and the model's text is never one."""
    prompt: str = ""
    """A subordinate's system prompt."""
    timeout: float = Field(default=10, gt=0)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.name in (ME, USER, SYSTEM, NOTES):
            raise ValueError(f'the name "{self.name}" is taken.')
        if bool(self.command) == bool(self.prompt):
            raise ValueError("give either a command or a prompt.")
        if self.command and not shutil.which(self.command[0]):
            raise ValueError(f'no program "{self.command[0]}" was found.')
        return self


def distinct(tools: tuple[ExtraTool, ...]) -> tuple[ExtraTool, ...]:
    if len({tool.name for tool in tools}) < len(tools):
        raise ValueError("two tools have the same name.")
    return tools


def run_program(tool: ExtraTool, text: str, scratch: Path) -> str:
    """What the program prints, given `text` on its standard input."""
    environment = {**os.environ, "TWAGENTS_SCRATCH": str(scratch)}
    # Files, as a pipe would let a program fill our memory, or a child of it hold us up.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(f"{text}\n".encode())
        given.seek(0)
        process = subprocess.Popen(
            tool.command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL, env=environment
        )
        try:
            status = process.wait(tool.timeout)
        except subprocess.TimeoutExpired:
            _end(process)
            raise BadCallError(f"{tool.name} gave no answer in {tool.timeout:g} s.") from None
        if status:
            raise BadCallError(f"{tool.name} failed with status {status}.")
        printed.seek(0)
        return without_keys(printed.read(_MOST_BYTES).decode(errors="replace").strip())


def _end(process: subprocess.Popen[bytes]) -> None:
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
