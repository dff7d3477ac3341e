"""What one agent gained and lost against another: the outcomes behind a paired difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import pandas as pd

from twagents.analysis.comparisons import SETTINGS, compared, turned
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs
from twagents.analysis.standings import Standing
from twagents.errors import InputError, unknown

GAINED, LOST, UNKNOWN = "gained", "lost", "unknown"
_ABOUT = ["before", "after", "compares", "suite", "measure", "ability"]
ITEM_COLUMNS = [*_ABOUT, "change", "cause", "game", "item", "memory_tokens", "repeat", "text"]
COUNT_COLUMNS = [*_ABOUT, "of", GAINED, LOST, UNKNOWN]
COUNT_COLUMNS += ["difference", "low", "high", "p", "p_holm", "finding", "games"]
_PAIRED_BY = ["task", "memory_tokens", "repeat"]


@dataclass(eq=False)
class Change:
    """From one agent to another, on one suite and in one measure."""

    before: RecordedAgent
    after: RecordedAgent
    suite: str
    measure: str
    rows: pd.DataFrame
    """The outcomes of both."""
    tests: pd.DataFrame
    """From `compare`, as `after` minus `before`: for the suite, and then for each ability."""

    @cached_property
    def compares(self) -> str:
        return compared(self.before, self.after)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each question, budget and repeat that both have. `change` may be empty.

        `cause` is that of the side that missed it.
        """
        old, new = (self.rows[self.rows.agent == side.name] for side in (self.before, self.after))
        old = old[[*_PAIRED_BY, "value", "unknown", "cause", "label"]]
        pairs = new.merge(old, on=_PAIRED_BY, suffixes=("", "_before"))
        rise = pairs.value - pairs.value_before
        change = pd.Series("", index=pairs.index, dtype=object).mask(rise > 0, GAINED)
        change = change.mask(rise < 0, LOST).mask(pairs.unknown + pairs.unknown_before > 0, UNKNOWN)
        cause = pairs.cause.mask(rise > 0, pairs.cause_before).fillna("")
        return pairs.assign(rise=rise, change=change, cause=cause, **self._about)

    @cached_property
    def items(self) -> pd.DataFrame:
        """Those of `pairs` that were lost, and then those gained, by ability and cause."""
        items = self.pairs[self.pairs.change.isin([GAINED, LOST])]
        order = ["change", "ability", "cause", *_PAIRED_BY]
        return items.sort_values(order, ascending=[column != "change" for column in order])

    @cached_property
    def counts(self) -> pd.DataFrame:
        """`tests`, each with the counts of its pairs."""
        rows = []
        for ability in self.tests.ability:
            own = self.pairs.change[(self.pairs.ability == ability) | (not ability)]
            counts = {name: int((own == name).sum()) for name in (GAINED, LOST, UNKNOWN)}
            rows.append({"of": len(own), **counts, **self._about})
        return self.tests.reset_index(drop=True).join(pd.DataFrame(rows))[COUNT_COLUMNS]

    @property
    def unpaired(self) -> int:
        """How many outcomes only one of the two has."""
        return len(self.rows) - 2 * len(self.pairs)

    @property
    def _about(self) -> dict[str, str]:
        return {"before": self.before.name, "after": self.after.name, "compares": self.compares}


def changes(
    runs: Runs,
    standings: Sequence[Standing],
    comparisons: pd.DataFrame,
    between: tuple[str, str] | None = None,
) -> list[Change]:
    """Between the two named agents, or else between those that `_evident_pairs` gives."""
    known = runs.families | runs.agents
    tests = comparisons[comparisons.table.isin(["score_comparisons", SETTINGS])]
    tests = pd.concat([tests, turned(tests)]).sort_values("ability")
    family = {name: agent.family for name, agent in known.items()}
    found = []
    for before, after in [between] if between else _evident_pairs(runs):
        both = tests[(tests.agent.map(family) == after) & (tests.other.map(family) == before)]
        for standing in (own for own in standings if len(own.suites) == 1):
            for measure in standing.measures:
                own = both[(both.suite == standing.suite) & (both.measure == measure)]
                own = own[own.agent.isin([agent.name for agent in standing.agents])]
                for (old, new), part in own.groupby(["other", "agent"]):
                    rows = _outcomes(standings, standing, measure, [old, new])
                    found.append(
                        Change(known[old], known[new], standing.suite, measure, rows, part)
                    )
    return found


def check_pair(runs: Runs, before: str, after: str) -> None:
    """Raises InputError unless these are two agents that differ in one thing."""
    for name in (before, after):
        if name not in runs.families:
            raise InputError(unknown("agent", name, runs.families))
    if before == after:
        raise InputError(f'"{before}" is named twice. Name the agent before, and the one after.')
    old, new = runs.families[before], runs.families[after]
    if not compared(old, new):
        raise InputError(
            f'"{before}" and "{after}" are not paired, as their runs differ in '
            f"{', '.join(old.conditions.differing(new.conditions))}. Name two memories that played "
            "under the same settings, or one unchanged agent under two prompts or models."
        )


def _evident_pairs(runs: Runs) -> Iterator[tuple[str, str]]:
    """Each agent with its namesake in the next run. Of the others, the only two, if there are."""
    namesakes = defaultdict(list)
    for agent in runs.families.values():
        namesakes[agent.name_in_run].append(agent)
    pairs = [pair for agents in namesakes.values() for pair in pairwise(agents)]
    others = [agents[0] for agents in namesakes.values() if len(agents) == 1]
    memories = [agent for agent in others if agent.role == "memory"]
    two = memories if len(memories) == 2 else others
    # Beside namesakes, two others are a change only if one took the other's place.
    if len(two) == 2 and (not pairs or two[0].run is not two[1].run):
        pairs.append((two[0], two[1]))
    return ((before.name, after.name) for before, after in pairs)


def _outcomes(
    standings: Sequence[Standing], like: Standing, measure: str, agents: list[str]
) -> pd.DataFrame:
    """The rows that were compared. Under two models or prompts they lie in two standings."""
    alike = (own for own in standings if (own.suites, own.history) == (like.suites, like.history))
    rows = pd.concat([standing.rows for standing in alike])
    return rows[(rows.measure == measure) & rows.agent.isin(agents)]
