"""A benchmark's scores: for each agent, the mean of *recalled* over abilities and budgets."""

import math
from typing import Any

import pandas as pd
from rich.console import Console

from twagents.analysis.recalled import share, share_text
from twagents.analysis.runs import Runs
from twagents.analysis.wording import NOTHING, amount, percent
from twagents.report import terminal
from twagents.report.results import Results

_CELLS = ["ability", "memory_tokens"]


def scores(results: Results) -> dict[str, dict[str, Any]]:
    """The `agents` part of `scores.json`. None stands for a figure that can't be given."""
    runs = results._analysis.runs
    return {name: _agent(runs, name) for name in runs.families}


def print_scores(results: Results, console: Console) -> None:
    """Prints `scores` as tables that fit 80 columns, with time and calls."""
    analysis, agents = results._analysis, scores(results)
    terminal.print_crashes(results, console)
    titles = {name: analysis.runs.families[name].title_with_role for name in agents}
    measures = {"recalled": agents}
    if correct := {name: own["correct"] for name, own in agents.items() if own["correct"]}:
        measures["correct"] = correct
    for measure, figures in measures.items():
        budgets = sorted({at for own in figures.values() for at in own["by_budget"]}, key=int)
        headings = ["Agent", "Score (95%)", *(f"{int(budget):,}" for budget in budgets)]
        headings += ["Reworded", "Unknown"] if measure == "recalled" else ["Reworded"]
        rows = [
            [
                titles[name],
                _score(own),
                *(percent(own["by_budget"].get(budget)) for budget in budgets),
                *(percent(own[key]) for key in ("reworded", "unknown") if key in own),
            ]
            for name, own in figures.items()
        ]
        title = f"{measure.capitalize()}: the mean over abilities and budgets, and at each budget"
        terminal.print_grid(console, title, headings, rows)
        abilities = sorted({at for own in figures.values() for at in own["by_ability"]})
        rows = [
            [titles[name], *(percent(own["by_ability"].get(ability)) for ability in abilities)]
            for name, own in figures.items()
        ]
        if abilities:
            title = f"{measure.capitalize()}, by ability"
            terminal.print_grid(console, title, ["Agent", *abilities], rows)
    prices = {"seconds": "Seconds", "model_calls": "Model calls"}
    prices |= {"embedding_calls": "Embedding calls", "tokens": "Tokens"}
    rows = [[titles[name], *(amount(own[at]) for at in prices)] for name, own in agents.items()]
    terminal.print_grid(console, "Time and calls in all", ["Agent", *prices.values()], rows)
    terminal.print_verdict(results, console)


def _agent(runs: Runs, name: str) -> dict[str, Any]:
    labels = [agent for agent in runs.agents.values() if agent.family == name]
    played = runs.played[runs.played.agent.isin([agent.name for agent in labels])]
    troubles = {
        "errors": int((played.status == "error").sum()),
        "crashes": int((played.status == "crashed").sum()),
        "not_played": sum(agent.unplayed for agent in labels),
    }
    # A score on some of the histories would pass for the benchmark's.
    whole = not troubles["errors"] and not troubles["not_played"]
    asked = runs.asked[(runs.asked.agent == name) & whole]
    tokens = (played.input_tokens + played.output_tokens).astype(float).sum(skipna=False)
    return _measure(asked, "recalled") | {
        "unknown": _mean(asked, "unknown"),
        "correct": _measure(asked, "correct") if asked.correct.notna().any() else None,
        "role": runs.families[name].role,
        "histories": asked.game.nunique(),
        "questions": asked.number[asked.has_evidence].nunique(),
        **troubles,
        "seconds": _number(played.seconds.sum()),
        "model_calls": int(played.model_calls.sum()),
        "embedding_calls": int(played.embedding_calls.sum()),
        "tokens": None if math.isnan(tokens) else int(tokens),
    }


def _measure(asked: pd.DataFrame, measure: str) -> dict[str, Any]:
    asked = asked[asked[measure].notna()]
    estimate = map(_number, share(asked, measure, over=_CELLS))
    return dict(zip(("score", "low", "high"), estimate, strict=True)) | {
        "by_budget": {str(at): _mean(own, measure) for at, own in asked.groupby("memory_tokens")},
        "by_ability": {str(at): _mean(own, measure) for at, own in asked.groupby("ability")},
        "reworded": _mean(asked[asked.reworded], measure),
        "not_reworded": _mean(asked[~asked.reworded], measure),
    }


def _mean(asked: pd.DataFrame, column: str) -> float | None:
    return _number(asked.groupby(_CELLS)[column].mean().mean())


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)


def _score(own: dict[str, Any]) -> str:
    if own["score"] is None:
        return "unfinished" if own["errors"] or own["not_played"] else NOTHING
    return share_text(own["score"], own["low"], own["high"], own.get("unknown", 0))
