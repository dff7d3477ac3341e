"""Games that provably need memory."""

from twagents.suites.probes.affordance import AFFORDANCE
from twagents.suites.probes.chain import CHAIN
from twagents.suites.probes.interference import INTERFERENCE
from twagents.suites.probes.order import ORDER
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.recall import RECALL
from twagents.suites.probes.revisit import REVISIT
from twagents.suites.probes.route import ROUTE
from twagents.suites.probes.update import UPDATE
from twagents.suites.suite import Suite

PROBES: dict[str, Suite] = {
    probe.name: probe
    for probe in (RECALL, INTERFERENCE, UPDATE, CHAIN, ORDER, ROUTE, AFFORDANCE, REVISIT)
}

__all__ = ["PROBES", "Probe"]
