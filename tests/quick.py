"""`pytest --quick`: the tests that were fastest when they last ran, for as long as time allows.

Every run notes its tests' times in pytest's cache, so no list of quick tests can go stale.
"""

import time
from collections import Counter

import pytest

SECONDS = 40
"""After this time, no further test starts."""
FAST, SLOW = 0.1, 1.0
KEY = "twagents/seconds"

started = time.monotonic()
measured = {}
not_started = []


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run the fastest tests, within a minute")


def pytest_collection_modifyitems(config, items):
    if not config.option.quick:
        return
    known = config.cache.get(KEY, {})
    # The first test to use a shared fixture pays for it, and any of its file may be the first.
    setup = Counter()
    for item in items:
        setup[item.path] = max(setup[item.path], known.get(item.nodeid, {}).get("setup", 0))

    def cost(item):
        call = known.get(item.nodeid, {}).get("call")
        return SLOW if call is None else call + setup[item.path]

    config.hook.pytest_deselected(items=[it for it in items if cost(it) > SLOW])
    # Two groups only, so that the tests of a file stay together and share their fixtures.
    items[:] = sorted((it for it in items if cost(it) <= SLOW), key=lambda it: cost(it) > FAST)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    if item.config.option.quick and time.monotonic() - started > SECONDS:
        not_started.append(item)
        return True
    return None


def pytest_terminal_summary(terminalreporter):
    if not_started:
        terminalreporter.write_line(
            f"Out of time for {len(not_started)} tests. `make test` runs and times them all."
        )


def pytest_runtest_logreport(report):
    if not report.skipped and report.when != "teardown":
        measured.setdefault(report.nodeid, {})[report.when] = report.duration


def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        config.cache.set(KEY, config.cache.get(KEY, {}) | measured)
