"""A TextWorld game as a player meets it: clean text, one command a step, nothing hidden."""

from twagents.game.play import Game, Turn
from twagents.game.replies import read_command

__all__ = ["Game", "Turn", "read_command"]
