"""TextWorld's own challenges, as suites."""

from twagents.suites.challenges.suite import COIN_COLLECTOR, COOKING, SIMPLE, TREASURE_HUNTER

__all__ = ["COIN_COLLECTOR", "COOKING", "SIMPLE", "TREASURE_HUNTER"]
