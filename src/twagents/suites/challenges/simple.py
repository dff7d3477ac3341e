"""One house, always the same, with a different food to find each time."""

from typing import Literal

from pydantic import Field

from twagents.suites.challenges.challenge import Challenge, ChallengeOptions


class SimpleOptions(ChallengeOptions):
    rewards: Literal["dense", "balanced", "sparse"] = Field(
        "dense", description="A point for most steps, for the main ones, or for the last only."
    )
    # TextWorld's third choice, `detailed`, is the walkthrough in words.
    goal: Literal["brief", "none"] = Field(
        "brief", description="Whether the goal names the food, or only a note in the kitchen does."
    )
    test: bool = Field(False, description="Draw the food from TextWorld's held-out set.")


SIMPLE = Challenge(
    "simple", "Get out of a bedroom, find a food and put it on the stove.", SimpleOptions
)
