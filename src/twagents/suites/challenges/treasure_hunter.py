"""A maze with one thing to take and one to leave."""

from pydantic import Field

from twagents.suites.challenges.challenge import Challenge, ChallengeOptions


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
