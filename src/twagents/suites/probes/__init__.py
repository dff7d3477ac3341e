"""Games that provably need memory.

To add one, write a file like recall.py and list its `Probe` in `PROBES`. The builder adds decoys
and filler, balances the answers and compiles the game.

- The plot function is called once for each twin, with generators in the same state. What it draws
  must not depend on `answer`, the position of the right choice.
- Twins may differ only in `beats`, `facts` and `outdated`. A fact is a whole beat, which no other
  step repeats.
- Text may hold ASCII letters, digits, spaces and . , : ; ? ! ' -
- For dials of your own, subclass `Dials` or `ChoiceDials`.

Then run `twagents verify` on it, and give tests/suites/probes/test_stories.py a reader that solves
it from the text.
"""

from twagents.suites.probes.affordance import AFFORDANCE
from twagents.suites.probes.chain import CHAIN
from twagents.suites.probes.interference import INTERFERENCE
from twagents.suites.probes.order import ORDER
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.recall import RECALL
from twagents.suites.probes.revisit import REVISIT
from twagents.suites.probes.route import ROUTE
from twagents.suites.probes.update import UPDATE

PROBES = {
    probe.name: probe
    for probe in (RECALL, INTERFERENCE, UPDATE, CHAIN, ORDER, ROUTE, AFFORDANCE, REVISIT)
}

__all__ = ["PROBES", "Probe"]
