"""TextWorld's four challenges: one game a world, made by TextWorld and proved winnable."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from twagents.suites.naming import drawn_spec
from twagents.suites.suite import GameSpec, Options, Secrets, Suite, World


class ChallengeOptions(Options):
    def settings(self) -> dict[str, Any]:
        """The options as TextWorld's generator takes them."""
        return self.model_dump()


@dataclass(frozen=True)
class Challenge(Suite):
    name: str
    summary: str
    options: type[ChallengeOptions]
    spells_out_route: bool = False
    """Whether TextWorld's objective spells out the route, and so must be replaced."""
    version: int = 1

    def plan(self, options: Options, count: int | None, seed: int, base: Path) -> list[World]:
        indices = range(count or 1)
        return [(drawn_spec(self.name, options, seed, index, "challenges"),) for index in indices]

    def warm_up(self) -> None:
        from twagents.suites.challenges.generator import load_grammar

        load_grammar(self.name)

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        from twagents.suites.challenges.generator import generate

        settings = self.options.model_validate(spec.options).settings()
        walkthrough = generate(self.name, settings, spec.seed, path, self.spells_out_route)
        return Secrets(walkthrough=walkthrough)


class CookingOptions(ChallengeOptions):
    recipe: int = Field(1, ge=1, le=5, description="Ingredients in the recipe.")
    take: int = Field(1, ge=0, le=5, description="Ingredients to find; the rest are in hand.")
    rooms: Literal[1, 6, 9, 12] = Field(1, description="Rooms in the house (TextWorld's --go).")
    open: bool = Field(False, description="Doors and containers start closed.")
    cook: bool = Field(False, description="Ingredients must be cooked.")
    cut: bool = Field(False, description="Ingredients must be cut.")
    drop: bool = Field(False, description="The player can carry only a few things.")
    split: Literal["all", "train", "valid", "test"] = Field(
        "all", description="Which of TextWorld's sets of foods and preparations to draw from."
    )

    @model_validator(mode="after")
    def _takes_from_the_recipe(self) -> Self:
        if self.take > self.recipe:
            raise ValueError(
                f"take is {self.take}, but recipe is only {self.recipe}. Lower take or raise recipe"
            )
        return self

    def settings(self) -> dict[str, Any]:
        return {
            **self.model_dump(exclude={"rooms"}),
            "go": self.rooms,
            "split": None if self.split == "all" else self.split,
            "recipe_seed": 0,
        }


COOKING = Challenge(
    "cooking", "Read a recipe, gather and prepare its ingredients, and eat.", CookingOptions
)


class CoinCollectorOptions(ChallengeOptions):
    level: int = Field(
        5,
        ge=1,
        le=233,
        description="1-100: a chain of that many rooms. Add 100 (up to 150) or 200 (up to 233)"
        " for one or two dead ends a room.",
    )

    @field_validator("level")
    @classmethod
    def _fits_the_z_machine(cls, level: int) -> int:
        if 150 < level <= 200:
            raise ValueError(
                f"level {level} has more than TextWorld's 100 rooms. Choose 1-150 or 201-233"
            )
        return level


COIN_COLLECTOR = Challenge(
    "coin_collector",
    "Find the coin at the end of a chain of rooms.",
    CoinCollectorOptions,
    spells_out_route=True,
)


class TreasureHunterOptions(ChallengeOptions):
    level: int = Field(
        5,
        ge=1,
        le=30,
        description="1-10: 5 rooms. 11-20: 10 rooms, doors and containers. 21-30: 20 rooms and"
        " locks. The quest grows longer within each ten.",
    )


TREASURE_HUNTER = Challenge(
    "treasure_hunter",
    "Find one thing in a maze, and leave another alone.",
    TreasureHunterOptions,
    spells_out_route=True,
)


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
