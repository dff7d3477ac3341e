"""The suites, by the names that experiments use."""

from collections.abc import Mapping

from twagents.suites.challenges import COIN_COLLECTOR, COOKING, SIMPLE, TREASURE_HUNTER
from twagents.suites.files import Files
from twagents.suites.guided_cooking import GUIDED_COOKING, GuidedCooking
from twagents.suites.histories import HISTORIES, LOCOMO
from twagents.suites.house import House
from twagents.suites.probes import PROBES
from twagents.suites.suite import Suite

SUITES: Mapping[str, Suite] = {
    **PROBES,
    "house": House(),
    "cooking": COOKING,
    GUIDED_COOKING: GuidedCooking(),
    "coin_collector": COIN_COLLECTOR,
    "treasure_hunter": TREASURE_HUNTER,
    "simple": SIMPLE,
    "files": Files(),
    "histories": HISTORIES,
    "locomo": LOCOMO,
}


def source_of(suite: str, mode: str | None) -> str:
    """The entry of `SUITES` that makes the games. Guided, `cooking` has a generator of its own."""
    return GUIDED_COOKING if (suite, mode) == ("cooking", "guided") else suite


def suite_of(source: str) -> str:
    """The name under which its results stand."""
    return "cooking" if source == GUIDED_COOKING else source
