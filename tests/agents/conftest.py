from contextlib import ExitStack

import pytest

from twagents.agents.prompt import INSTRUCTIONS, Prompter
from twagents.agents.services import Services
from twagents.agents.spec import find_agent, memory_of
from twagents.models.meter import Meter
from twagents.models.providers.openai import OpenAIProvider
from twagents.models.settings import EmbedderSettings, ModelSettings
from twagents.suites.suite import Secrets
from twagents.trace.recorder import Recorder


@pytest.fixture
def offer(server, tmp_path_factory):
    """Makes the services of one series, on the scripted server."""

    def offer(memory_tokens=512, **model):
        recorder, served = Recorder(), ModelSettings(**server.settings(retries=0))
        provider = OpenAIProvider(served)
        meter = Meter(lambda: provider, ModelSettings(**model) if model else served, recorder)
        prompter = Prompter(INSTRUCTIONS, memory_tokens, meter, recorder)
        embedder = EmbedderSettings(name="openai:scripted", base_url=server.url)
        scratch = tmp_path_factory.mktemp("scratch")
        return Services(meter, prompter, recorder, embedder, scratch, 0, "scope", Secrets())

    return offer


@pytest.fixture
def enter(offer):
    """Builds a contestant in this process, and returns it with its recorder."""
    with ExitStack() as stack:

        def enter(name, services=None, **options):
            services = services or offer()
            stack.enter_context(services.cleanup)
            agent = find_agent(name, None, options).build(services)
            if hasattr(memory_of(agent), "close"):
                stack.callback(memory_of(agent).close)
            return agent, services.recorder

        yield enter
