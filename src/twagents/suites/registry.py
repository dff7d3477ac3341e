"""The suites, by the names that experiments use."""

from collections.abc import Mapping

from twagents.suites.challenges import COIN_COLLECTOR, COOKING, SIMPLE, TREASURE_HUNTER
from twagents.suites.files import Files
from twagents.suites.histories import HISTORIES, LOCOMO
from twagents.suites.house import House
from twagents.suites.probes import PROBES
from twagents.suites.suite import Suite

SUITES: Mapping[str, Suite] = {
    **PROBES,
    "house": House(),
    "cooking": COOKING,
    "coin_collector": COIN_COLLECTOR,
    "treasure_hunter": TREASURE_HUNTER,
    "simple": SIMPLE,
    "files": Files(),
    "histories": HISTORIES,
    "locomo": LOCOMO,
}
