"""Reads a quest from a prompt's texts, for the rule player and for the measures of free play."""

from twagents.reader.quest.floor_plan import FloorPlan
from twagents.reader.quest.knowledge import Knowledge
from twagents.reader.quest.recipe import Recipe, read_recipe
from twagents.reader.quest.unread import Unread
from twagents.reader.quest.wording import APPLIANCES, is_cooking, is_refusal, parts_of, wanted_by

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
