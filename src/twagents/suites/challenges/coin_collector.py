"""A chain of rooms with dead ends beside it, and a coin in the last."""

from pydantic import Field, field_validator

from twagents.suites.challenges.challenge import Challenge, ChallengeOptions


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
