"""TextWorld's own challenges, as suites."""

from twagents.suites.challenges.coin_collector import COIN_COLLECTOR
from twagents.suites.challenges.cooking import COOKING
from twagents.suites.challenges.simple import SIMPLE
from twagents.suites.challenges.treasure_hunter import TREASURE_HUNTER

__all__ = ["COIN_COLLECTOR", "COOKING", "SIMPLE", "TREASURE_HUNTER"]
