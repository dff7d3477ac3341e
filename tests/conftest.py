import os
from pathlib import Path

import pytest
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


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()
