import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
import warm
from scripted import ScriptedServer

# Games and converted models outlive a test run, since building them is most of its time.
os.environ["TWAGENTS_CACHE"] = str(Path(__file__).parents[1] / ".test_cache")
# Set, though empty, so that a developer's `.env` cannot send a test to a real service.
os.environ.update(
    OPENAI_API_KEY="",
    LANGSMITH_API_KEY="",
    LANGCHAIN_API_KEY="",
    LANGSMITH_TRACING="",
    LANGCHAIN_TRACING_V2="",
)
os.environ.pop("OPENAI_BASE_URL", None)
os.environ.pop("TWAGENTS_LLAMA_SERVER", None)


def pytest_configure(config):
    warm.speed_up_libraries()
    if not hasattr(config, "workerinput"):
        config.add_cleanup(warm.Servers().close)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    os.environ[warm.MARKS] = " ".join(mark.name for mark in item.iter_markers())
    warm.apply_marks()


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


# The module that shows an extra to be installed, where it is not the extra's own name.
MODULES = {"bedrock": "langchain_aws", "graphiti": "graphiti_core"}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_collection_modifyitems(items):
    for item in items:
        for name in [name for mark in item.iter_markers("extra") for name in mark.args]:
            if name == "browser":
                missing = not shutil.which("chromium") and "`chromium` on PATH"
            else:
                missing = not find_spec(MODULES.get(name, name)) and f"the {name} extra"
            if missing:
                item.add_marker(pytest.mark.skip(reason=f"needs {missing}"))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.option.no_skips and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report
