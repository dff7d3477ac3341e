"""A comparison that an experiment names before it is played. The runner and analysis read it."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator


class Primary(BaseModel):
    """`agent` minus `other`, on all that both played unless a field narrows that."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    agent: str
    other: str
    games: dict[str, Any] = {}
    """The `suite`, and options such as `distance`. A list allows each of its values."""
    ability: str | None = None
    measure: Literal["win_rate", "score", "recalled", "correct", "done"] | None = None
    memory_tokens: int | None = None
    other_memory_tokens: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_pair(cls, value: Any) -> Any:
        return spelt_out(value)

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if self.other_memory_tokens is not None and self.memory_tokens is None:
            raise ValueError("other_memory_tokens needs memory_tokens.")
        if len({(name.casefold(), budget) for name, budget in self.sides}) == 1:
            raise ValueError(f"compares {self.agent} with itself.")
        return self

    @property
    def sides(self) -> tuple[tuple[str, int | None], tuple[str, int | None]]:
        """Each agent, and its budget if one is named."""
        budget = self.other_memory_tokens
        other = self.other, self.memory_tokens if budget is None else budget
        return (self.agent, self.memory_tokens), other

    def covers(self, suite: str, options: Mapping[str, Any]) -> bool:
        game = {**options, "suite": suite}
        return all(
            key in game and game[key] in (wanted if isinstance(wanted, list) else [wanted])
            for key, wanted in self.games.items()
        )


def spelt_out(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) == 2:
        return {"agent": value[0], "other": value[1]}
    if not isinstance(value, Mapping | Primary):
        raise ValueError("name two agents, as in `primary: [[retrieval, baseline]]`.")
    return value
