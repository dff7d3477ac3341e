"""What do the memories that need a model cost? The leaderboard's table of them, on one quest."""

from collections.abc import Callable

import pandas as pd
from study_runs import COSTS, QUESTS, Row, correct_count, finished, who

from twagents.analysis.runs import Runs
from twagents.report.wording import amount

FROM_THE_STUDY = ("retrieval", "langmem")


def with_model() -> list[Row]:
    [game] = set(finished(COSTS).runs.played.game)
    return [
        _row(finished(run).runs, agent, game)
        for run, agents in ((QUESTS, FROM_THE_STUDY), (COSTS, finished(COSTS).runs.agents))
        for agent in agents
    ]


def _row(runs: Runs, agent: str, game: str) -> Row:
    def own(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[(frame.agent == agent) & (frame.game == game)]

    [played], asked = own(runs.played).itertuples(), own(runs.asked)
    return who(runs, agent) | {
        "Calls to remember": amount(played.remembering_calls),
        "Calls to decide": amount(played.acting_calls),
        "Faulty calls": amount(played.faulty_calls),
        "Input tokens": amount(played.input_tokens),
        "Output tokens": amount(played.output_tokens),
        "Correct": correct_count(asked),
    }


TABLES: dict[str, Callable[[], list[Row]]] = {"with_model": with_model}
