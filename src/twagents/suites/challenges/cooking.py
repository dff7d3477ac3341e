"""The games of the First TextWorld Problems competition."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from twagents.suites.challenges.challenge import Challenge, ChallengeOptions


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
