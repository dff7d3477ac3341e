"""The verdict: a few plain sentences and one table. "Beats" is said only of what is established."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from twagents.analysis.changes import Change, changes
from twagents.analysis.comparisons import comparisons
from twagents.analysis.outcomes import ESTABLISHED, NOT_ESTABLISHED
from twagents.analysis.recorded import RULE_PLAYER
from twagents.analysis.runs import Runs
from twagents.analysis.standings import Standing, standings
from twagents.report import answers, wording
from twagents.report.advice import advice
from twagents.report.caveats import caveats, crashes, judges
from twagents.report.ranking import Ranking
from twagents.report.tables import AGAINST, Table
from twagents.report.wording import MEASURES, counted


class Verdict:
    """What the results say, worked out once for the terminal, the report and the plots.

    `agents` are those to show. The others still count in the correction of each p, so that leaving
    them out establishes no difference.
    """

    def __init__(
        self, runs: Runs, between: tuple[str, str] | None = None, agents: Collection[str] = ()
    ) -> None:
        self.runs, self.between = runs, between
        known = runs.families | runs.agents
        self.hidden = {name for name in known if agents and known[name].family not in agents}
        self._of_all = standings(runs)
        self.standings = [
            standing.among(known.keys() - self.hidden) if self.hidden else standing
            for standing in self._of_all
            if any(agent.name not in self.hidden for agent in standing.agents)
        ]
        # Suites that only controls played get no more than a sentence, if memories played others.
        self.shown = [standing for standing in self.standings if standing.ranked] or self.standings
        self.by_suite = [standing for standing in self.shown if len(standing.suites) == 1]
        # The first screen has no room for suites of games that also stand together.
        self.leading = [own for own in self.shown if not any(map(own.is_part_of, self.shown))]
        self.crashes = crashes(runs)
        self.judges = list(judges(runs))
        self.caveats = caveats(runs, self.shown)

    def chosen(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those that are about no hidden agent."""
        names = rows.filter(["agent", "other", "before", "after"])
        return rows[~names.isin(self.hidden).any(axis=1)]

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return comparisons(self.runs, self._of_all)

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.runs, self.standings, self.comparisons, self.between)

    @cached_property
    def rankings(self) -> dict[Standing, list[Ranking]]:
        """One for each measure, the most telling first."""
        return {
            standing: [Ranking(standing, name, self.comparisons) for name in standing.measures]
            for standing in self.standings
        }

    def firsts(self, standings: Sequence[Standing]) -> list[Ranking]:
        """Each standing in its most telling measure."""
        return [self.rankings[standing][0] for standing in standings]

    @cached_property
    def primary(self) -> list[str]:
        """A conclusion, and a sentence for each primary comparison. Empty if there is none."""
        rows = self.comparisons[self.comparisons.table == "primary"]
        count = int((rows.finding == ESTABLISHED).sum())
        verb = "are" if count > 1 else "is"
        lead = f"Of the {len(rows)} primary comparisons, {count or 'none'} {verb}"
        if len(rows) == 1:
            lead = f"The primary comparison is{'' if count else ' not'}"
        return [f"{lead} established.", *map(_primary, rows.itertuples())] if len(rows) else []

    def conclusions(self, standing: Standing) -> list[str]:
        """The sentences on one standing. The first names the suite, and is the one to read."""
        by_rules = any(agent.player == RULE_PLAYER for agent in standing.agents)
        has_player = not standing.history or "done" in standing.figures
        place = f" on {standing.title}"
        place += f", with {RULE_PLAYER}" if by_rules and has_player else ""
        sentences: list[str] = []
        for ranking in self.rankings[standing]:
            claim, *rest = ranking.sentences(brief=bool(sentences))
            noun = MEASURES[ranking.measure].noun
            opening = f"In {noun}{place}".replace("errands done on errands", "errands done")
            sentences += [f"{opening}, {claim}", *rest]
            place = ""
            if not standing.history and (ranking.limit or not standing.ranked):
                break
        return sentences

    @cached_property
    def remainder(self) -> list[str]:
        """A paragraph on what has no table, or nothing."""
        if not self.standings:
            return ["No episode has a result yet."]
        others = [standing for standing in self.standings if standing not in self.shown]
        return [sentence for standing in others for sentence in self.conclusions(standing)]

    @cached_property
    def findings(self) -> list[list[str]]:
        """Paragraphs, each led by its conclusion."""
        paragraphs = [self.primary, *map(self.conclusions, self.shown), self.remainder]
        return [paragraph for paragraph in paragraphs if paragraph]

    @cached_property
    def notes(self) -> list[str]:
        """Who read and played, and then the caveats."""
        return [*filter(None, [answers.sources(self.shown)]), *self.judges, *self.caveats]

    @cached_property
    def advice(self) -> list[str]:
        """One or two sentences on what to take."""
        if not self.leading:
            return self.remainder
        said = [] if self.leading[1:] else self.conclusions(self.leading[0])
        return [*advice(self.firsts(self.leading)), *said][:2]

    @cached_property
    def table(self) -> Table:
        """For text, in which the sentences say who is ahead."""
        table = answers.table(self.firsts(self.shown))
        return table.only([name.partition("\n")[0] for name in table.headings if name != AGAINST])

    @cached_property
    def overview(self) -> dict[str, Table]:
        """By the name of its files: the first screen's table, and then the grids."""
        first = answers.table(self.firsts(self.leading))
        return {"answers": first, **dict(answers.grids(self.firsts(self.shown)))}


def _primary(row: Any) -> str:
    agent = wording.at_budget(row.agent, row.memory_tokens)
    other = wording.at_budget(row.other, row.other_memory_tokens)
    if row.finding not in (ESTABLISHED, NOT_ESTABLISHED):
        return f"{agent} against {other} can't be tested: {row.finding}."
    if wording.is_too_few(row.low, row.high):
        return f"{agent} against {other} on {row.on}: {wording.TOO_FEW} to tell."
    verb = "does not clearly differ from"
    if row.finding == ESTABLISHED:
        verb = "beats" if row.difference > 0 else "loses to"
    return (
        f"{agent} {verb} {other} on {row.on}: {wording.in_points(row.difference)} in "
        f"{MEASURES[row.measure].noun} ({wording.interval(row.low, row.high)}; "
        f"{wording.corrected_p(row.p_holm)}; {counted(row.games, 'game')})."
    )
