"""What the challenges share: one game a world, made by TextWorld and proved winnable."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from twagents.suites.naming import world_name, world_seed
from twagents.suites.spec import GameSpec, Secrets


class ChallengeOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    def settings(self) -> dict[str, Any]:
        """The options as TextWorld's generator takes them."""
        return self.model_dump()


@dataclass(frozen=True)
class Challenge:
    name: str
    summary: str
    options: type[ChallengeOptions]
    spells_out_route: bool = False
    """TextWorld's objective does, and must be replaced."""
    is_probe: bool = False
    version: int = 1
    """Raise it when the same settings give other games, so that old and new results don't mix."""

    def plan(
        self, options: BaseModel, count: int, seed: int, base: Path
    ) -> list[tuple[GameSpec, ...]]:
        values = options.model_dump(mode="json")
        worlds: list[tuple[GameSpec, ...]] = []
        for index in range(count):
            name = world_name(self.name, options, seed, index)
            own_seed = world_seed(self.name, options, seed, index)
            worlds.append((GameSpec(self.name, name, values, own_seed, world=name),))
        return worlds

    def warm_up(self) -> None:
        from twagents.suites.challenges.generator import load_grammar

        load_grammar(self.name)

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        from twagents.suites.challenges.generator import generate

        settings = self.options.model_validate(spec.options).settings()
        walkthrough = generate(self.name, settings, spec.seed, path, self.spells_out_route)
        return Secrets(walkthrough=walkthrough)
