"""Games that provably need memory."""

from twagents.suites.probes.probe import Probe
from twagents.suites.probes.recall import RECALL
from twagents.suites.suite import Suite

PROBES: dict[str, Suite] = {probe.name: probe for probe in (RECALL,)}

__all__ = ["PROBES", "Probe"]
