"""The `twagents` command and its Python twins `run`, `bench` and `watch`: flags and printing."""

from twagents.cli.app import main

__all__ = ["main"]
