"""Plays a quest with no model: it reasons without fault, and knows only what its prompt states."""

from twagents.agents.rule_player.asking import command_for

VERSION = 2
"""Raise it when the queries, the policy or `gametext` change a command."""

__all__ = ["VERSION", "command_for"]
