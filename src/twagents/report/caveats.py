"""What a reader must know before trusting the verdict."""

from collections.abc import Callable, Iterator

import pandas as pd

from twagents.analysis.paired import BENCHMARK_SUITE
from twagents.analysis.recalled import MOST_UNKNOWN, unclear
from twagents.analysis.runs import Runs
from twagents.analysis.wording import counted, listed, percent
from twagents.trace.conditions import Conditions


def crashes(runs: Runs) -> list[str]:
    """A paragraph that goes before all else, or nothing."""
    played = runs.played
    crashed = played[played.status == "crashed"]
    if crashed.empty:
        return []
    meaning = "wins nothing and recalls nothing" if runs.has_histories else "counts as not won"
    paragraph = [f"{counted(len(crashed), 'episode')} crashed. A crashed episode {meaning}."]
    for agent, own in crashed.groupby("agent", sort=False):
        share, reason = f"{len(own):,} of {(played.agent == agent).sum():,}", own.reason.mode()[0]
        paragraph.append(f"{agent}: {share}." + (f" Most often: {reason}" if reason else ""))
    return paragraph


def caveats(runs: Runs, table: Callable[[str], pd.DataFrame]) -> list[str]:
    """What a reader must know before trusting the findings."""
    played, agents = runs.played, runs.agents.values()
    notes = []
    if len(runs.groups) > 1:
        shared = [own[0].conditions.shared for own in runs.groups.values()]
        keys = dict.fromkeys(key for own in shared for key in own)
        each = {key: [Conditions(shared={key: at.get(key)}) for at in shared] for key in keys}
        differing = [key for key, own in each.items() if not all(map(own[0].compares_with, own))]
        notes.append(
            f"The runs differ in {listed(differing)}, so they stand side by side and are not "
            "ranked against each other."
        )
    if changed := sorted(set(played.base_game[played.game != played.base_game])):
        notes.append(
            f"{counted(len(changed), 'game')}, such as {changed[0]}, had other content for some "
            "agents than for others. Results on different versions are not paired."
        )
    if unplayed := {agent.name: agent.unplayed for agent in agents if agent.unplayed}:
        notes.append(f"Not played yet: {_tally(unplayed, 'episode')}. The figures may still move.")
    notes += [notice for run in runs.each for notice in run.skipped]
    if len(failed := played[played.status == "error"]):
        tally, reason = (
            _tally(failed.agent.value_counts().to_dict(), "episode"),
            failed.reason.mode()[0],
        )
        notes.append(
            f"Errors, which count neither for nor against an agent: {tally}."
            + (f" Most often: {reason}" if reason else "")
        )
    if runs.has_histories:
        notes += _of_histories(runs, table("recalled"))
    for (suite, budget), own in runs.asked.groupby(["suite", "memory_tokens"]):
        if cut := own.number[own.over_budget].nunique():
            notes.append(
                f"On {suite}, the evidence does not fit the budget of {budget:,} tokens in "
                f"{cut:,} of {counted(own.number.nunique(), 'question')}. Raise memory_tokens."
            )
    if runs.uneven:
        notes.append(
            "The agents did not all play the same games. Each figure above is on games that the "
            "agents beside it played too, and each difference on all that both agents finished."
        )
    if any(run.primary_changed for run in runs.each):
        notes.append(
            "The primary comparisons were changed after episodes had been played, so they may "
            "have been chosen to fit the results."
        )
    if len(faulty := played[played.faulty_calls > 0]):
        tally = _tally(faulty.groupby("agent").faulty_calls.sum().to_dict(), "call")
        notes.append(f"Model calls with a fault, such as a cut reply or no token count: {tally}.")
    uncounted = played.input_tokens.isna() | played.output_tokens.isna()
    for unknown, what in (
        (uncounted, "Tokens and dollars are unknown, not zero, where a call had no sound count"),
        (played.dollars.isna() & ~uncounted, "Dollars are unknown, not zero, without model.prices"),
    ):
        if unknown.any():
            notes.append(
                f"{what}: {_tally(played.agent[unknown].value_counts().to_dict(), 'episode')}."
            )
    return notes


def _tally(counts: dict[str, int], noun: str) -> str:
    each = ", ".join(f"{agent} {count:,}" for agent, count in counts.items())
    return f"{counted(sum(counts.values()), noun)} ({each})"


def _of_histories(runs: Runs, table: pd.DataFrame) -> Iterator[str]:
    played = runs.played
    table = table[table.suite.isin(played.suite[played.history]) & (table.role != "ceiling")]
    if vague := list(dict.fromkeys(table.agent[table.unknown.map(unclear).astype(bool)])):
        yield (
            f"For {listed(vague)}, the exact reader can't tell on more than "
            f"{percent(MOST_UNKNOWN)} of the questions. Such a memory gets a range and no rank. "
            "Use a model as reader to score it."
        )
    for suite, frame in runs.asked[runs.asked.history].groupby("suite"):
        if frame.groupby("agent").game.agg(frozenset).nunique() > 1:
            yield (
                f"On {suite}, the agents did not all finish the same histories, so their rates "
                "don't compare. The differences do: each uses only what both agents finished."
            )
        if frame.cluster.nunique() == 1 and frame.number.nunique() > 1:
            yield (
                f"{suite} has one history, which can't show how results vary between histories. "
                "So its intervals run from 0% to 100%, and no difference is established."
            )
        abilities = frame[frame.has_evidence].groupby("ability").number.nunique()
        if suite == BENCHMARK_SUITE and abilities.nunique() > 1:
            yield (
                f"On {suite}, the verdict and the score weigh each ability alike. A table of "
                "shares of questions weighs each question alike, and can differ a little."
            )
        if unshown := frame.number[~frame.has_evidence].nunique():
            yield (
                f"On {suite}, recalled leaves out {counted(unshown, 'question')} whose answer the "
                "history never shows. Only a model as reader is scored on those."
            )
