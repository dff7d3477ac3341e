"""The tables of the benchmarks' tiers, from their frozen histories."""

from collections.abc import Callable
from pathlib import Path

from twagents.suites import plan_worlds
from twagents.suites.frozen import TIERS
from twagents.suites.house import House
from twagents.suites.life.suite import life_of
from twagents.suites.verify.guessers import ALL, Guessers


def tiers() -> list[dict[str, str]]:
    rows = []
    for tier, (tokens, count) in TIERS.items():
        guessers, questions = Guessers(), 0
        for [spec] in plan_worlds("house", {"tier": tier}, count, 0, Path()):
            history = House().history(spec)
            guessers.add(history)
            questions += sum(bool(it.evidence) for it in history.questions)
        tallies = [it for (_, ability), it in guessers.tallies().items() if ability == ALL]
        rows.append(
            {
                "Tier": f"`{tier}`",
                "Histories": f"{count} of {tokens:,} tokens",
                "Questions with evidence": f"{questions:,}",
                "Best guesser": f"{max(it.wins / it.questions for it in tallies):.1%}",
            }
        )
    return rows


def life_tiers() -> list[dict[str, str]]:
    rows = []
    for tier, (tokens, count) in TIERS.items():
        worlds = plan_worlds("errands", {"tier": tier}, count, 0, Path())
        lives = [life_of(spec, with_statements=False) for [spec] in worlds]
        questions = sum(bool(each.evidence) for life in lives for each in life.questions)
        rows.append(
            {
                "Tier": f"`{tier}`",
                "Lives": f"{count} of {tokens:,} tokens",
                "Errands": f"{sum(len(life.errands) for life in lives):,}",
                "Questions with evidence": f"{questions:,}",
            }
        )
    return rows


TABLES: dict[str, Callable[[], list[dict[str, str]]]] = {"tiers": tiers, "life_tiers": life_tiers}
