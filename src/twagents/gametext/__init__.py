"""Reads TextWorld's own sentences, for the rule player and for the measures of free play."""

from twagents.gametext.floor_plan import FloorPlan
from twagents.gametext.knowledge import Knowledge
from twagents.gametext.recipe import Recipe, read_recipe
from twagents.gametext.unread import Unread
from twagents.gametext.wording import APPLIANCES, is_cooking, is_refusal, parts_of, wanted_by

QUESTS = ("cooking", "coin_collector", "treasure_hunter")
"""The suites whose wording it reads."""

__all__ = [
    "APPLIANCES",
    "QUESTS",
    "FloorPlan",
    "Knowledge",
    "Recipe",
    "Unread",
    "is_cooking",
    "is_refusal",
    "parts_of",
    "read_recipe",
    "wanted_by",
]
