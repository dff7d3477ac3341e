"""Where games come from: probes, TextWorld's challenges and users' files."""

from twagents.suites.building import build_games, built_game
from twagents.suites.planning import plan_worlds
from twagents.suites.registry import SUITES
from twagents.suites.spec import BuiltGame, GameSpec, Secrets
from twagents.suites.suite import Suite

__all__ = [
    "SUITES",
    "BuiltGame",
    "GameSpec",
    "Secrets",
    "Suite",
    "build_games",
    "built_game",
    "plan_worlds",
]
