"""Where games come from: probes, TextWorld's challenges and users' files."""

from twagents.suites.building import build_games, built_game
from twagents.suites.registry import SUITES, plan_worlds
from twagents.suites.suite import BuiltGame, GameSpec, Secrets

__all__ = ["SUITES", "BuiltGame", "GameSpec", "Secrets", "build_games", "built_game", "plan_worlds"]
