"""Two numbers for each memory: the share of the gap that it closes, and its horizon."""

from typing import Any

import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.comparisons import Pairing, limit
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs, p_above_chance
from twagents.analysis.summary import agent_columns, option_values

_COLUMNS = ["agent", "remark", "control", "suite", "gap_closed", "gap_low", "gap_high", "gap_note"]
_COLUMNS += ["horizon", "horizon_note"]
LARGEST_TESTED = "the largest distance played"


def headlines(runs: Runs) -> pd.DataFrame:
    probes = runs.finished[runs.finished.chance.notna()]
    frames_of = dict(list(probes.groupby(["suite", "agent"])))
    readers = set(runs.games.agent[runs.games.model.notna()])
    rows = []
    for group, agents in runs.groups.items():
        pairing = Pairing(runs, group)
        for suite in runs.suites:
            present = [agent for agent in agents if (suite, agent.name) in frames_of]
            for agent in present:
                if agent.role in ("baseline", "ceiling") or agent.name not in readers:
                    continue
                row = agent_columns(agent) | {"suite": suite}
                if (group, suite) in runs.limited:
                    note = limit(runs, group, [suite])
                    rows.append(row | {"gap_note": note, "horizon_note": note})
                else:
                    gap = _gap(pairing, agent, present, suite)
                    rows.append(row | gap | _horizon(frames_of[suite, agent.name]))
    numbers = dict.fromkeys(("gap_closed", "gap_low", "gap_high", "horizon"), float)
    return pd.DataFrame(rows, columns=_COLUMNS).astype(numbers)


def _gap(
    pairing: Pairing, agent: RecordedAgent, present: list[RecordedAgent], suite: str
) -> dict[str, Any]:
    names = [agent.name]
    ends = {
        "baseline": [other for other in present if other.role == "baseline"],
        "oracle_memory": [other for other in present if other.oracle],
    }
    for end, found in ends.items():
        if not found:
            return {"gap_note": f"needs {end}"}
        names.append(min(found, key=lambda other: other.run is not agent.run).name)
    games = pairing.shared(names, [suite], "won")
    share = statistics.share_of_gap(*pairing.by_world(names, games, "won"))
    if share is statistics.UNDEFINED:
        return {"gap_note": "no gap is established"}
    return {"gap_closed": share.mean, "gap_low": share.low, "gap_high": share.high, "gap_note": ""}


def _horizon(frame: pd.DataFrame) -> dict[str, Any]:
    dial = option_values(frame).get("distance", {})
    distances = pd.to_numeric(frame.options.map(dial), errors="coerce")
    p_values = {distance: p_above_chance(at) for distance, at in frame.groupby(distances)}
    if not p_values:
        return {"horizon_note": "no distance dial"}
    # Uncorrected, a memory at chance would sooner or later pass at one of many distances.
    adjusted = statistics.holm(list(p_values.values()))
    beaten = [at for at, p in zip(p_values, adjusted, strict=True) if p < statistics.ALPHA]
    if not beaten:
        return {"horizon_note": "not shown to beat chance"}
    horizon = max(beaten)
    return {"horizon": horizon, "horizon_note": LARGEST_TESTED if horizon == max(p_values) else ""}
