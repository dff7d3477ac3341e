"""Nothing that a plug-in is handed leads to the trace, which holds the evidence."""

import gc
from types import FunctionType, ModuleType

import pytest

from twagents import Situation
from twagents.agents.services import PUBLIC
from twagents.models.meter import Meter
from twagents.trace.recorder import Recorder


def reachable(start):
    """All that attributes lead to, private ones too. Only a debugger looks inside a function."""
    seen, waiting = {}, [start]
    while waiting:
        value = waiting.pop()
        if id(value) not in seen and not isinstance(value, type | FunctionType | ModuleType):
            seen[id(value)] = value
            waiting += gc.get_referents(value)
            if type(value).__name__ == "Sealed":
                waiting += [getattr(value, name, None) for name in ("_recorder", *dir(value))]
    return seen.values()


@pytest.mark.parametrize("service", sorted(PUBLIC))
def test_no_service_leads_to_the_recorder_or_the_meter(enter, service):
    code = {"__name__": "__main__"}
    exec(
        f"class Holder:\n def __init__(self, {service}): self.given = {service}\n"
        " def remember(self, step): pass\n def recall(self, situation): return []",
        code,
    )
    given = enter(code["Holder"])[0].memory.given
    if service == "prompter":
        given = [given, given.budget(Situation("Goal.", "Here."))]
    assert [it for it in reachable(given) if type(it) in (Recorder, Meter)] == []
    if service == "recorder":
        assert dir(given) == ["note"]
        assert not hasattr(given, "events")
