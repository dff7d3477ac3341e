"""The study's third question: does mem0's extraction pay?"""

from collections.abc import Callable

from study_errands import decision
from study_runs import STUDY, Row, costs, difference, episodes, outcomes, tokens, who

from twagents.analysis.outcomes import ESTABLISHED, estimate
from twagents.report.wording import interval, percent, points, share
from twagents.trace.events import Call, Write
from twagents.trace.files import read_trace

AGENTS = ("baseline", "mem0_verbatim", "mem0")


def findings() -> str:
    _, verbatim, extracting = outcomes(AGENTS, "correct").values()
    found = difference(extracting, verbatim)
    return (
        f"On {found.paired} questions, SmolLM3-3B scored {percent(estimate(extracting).mean)} "
        f"correct with mem0's extraction, and {percent(estimate(verbatim).mean)} without. The "
        f"difference of {points(found['difference'])} points ({interval(found.low, found.high)}) "
        f"is {decision(found.finding == ESTABLISHED, found.low, found.high)}.\nExtraction took "
        f"{tokens(extracting) / tokens(verbatim):.0f} times the tokens."
    )


def main() -> list[Row]:
    return [
        who(agent) | {"Correct": share(estimate(own))} | costs(own)
        for agent, own in outcomes(AGENTS, "correct").items()
    ]


def faults() -> str:
    played = episodes(outcomes(AGENTS, "correct")["mem0"])
    copied = []
    for path in played.trace:
        trace = read_trace(STUDY / path)
        first = next(call for call in trace.of(Call) if call.purpose == "remembering")
        instructions = first.messages[0]["content"]
        copied += [fact.text in instructions for fact in trace.of(Write)]
    return (
        f"Of {played.remembering_calls.sum():.0f} extractions, {played.cut_extractions.sum():.0f} "
        f"ran into the limit of a reply. Of the {len(copied)} facts stored, {sum(copied)} are "
        "examples from mem0's own prompt, word for word."
    )


TABLES: dict[str, Callable[[], list[Row] | str]] = {
    table.__name__: table for table in (findings, main, faults)
}
