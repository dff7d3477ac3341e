"""LangMem on the embedded model, which can't patch a fact and would list new ones without end."""

from dataclasses import replace

import pytest
from scripted import call, say, tools_of

from twagents import Step
from twagents.memory import semantic
from twagents.memory.outdating import MOST_CALLS
from twagents.trace.events import Write

EMBEDDED = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


def copying(body):
    """Saves the lines about things, and writes a question from a sentence's first three words."""
    text = body["messages"][-1]["content"]
    lines = [line for line in text.splitlines() if line.startswith("The ")]
    if "Facts" in tools_of(body):
        return call("Facts", facts=lines)
    if "manage_memory" in tools_of(body):
        return call("manage_memory", content=lines[0])
    return say(f"Where is {' '.join(text.split()[:3])}?")


@pytest.fixture
def shown(enter, offer, server, monkeypatch):
    # The scripted embedder's similarities are not the real one's.
    monkeypatch.setattr(semantic, "_LEAST_SIMILARITY", -1)
    server.model = copying

    def shown(*batches, session="1", model=EMBEDDED, is_chat=False):
        services = offer(name=model)
        services = replace(services, prompter=replace(services.prompter, is_chat=is_chat))
        agent, recorder = enter("langmem", services, stores=["semantic"])
        for texts in batches:
            agent.remember_many([Step(0, None, text, True, session=session) for text in texts])
        actions = [event.action for event in recorder.events if isinstance(event, Write)]
        return {item.text for item in agent.contents()}, actions

    return shown


OLD, ALIKE, NEW = (
    "The red jug is in the box.",
    "The blue jug is in the bag.",
    "The red jug is gone.",
)


@pytest.mark.parametrize("session", ["1", None])
def test_a_new_fact_replaces_the_one_that_answers_the_same_question(shown, session):
    held, actions = shown([OLD], [ALIKE], [NEW], session=session)
    assert held == {ALIKE, NEW} and actions == ["create", "create", "update"]


@pytest.mark.parametrize("setting", [{"model": "openai:large"}, {"is_chat": True}])
def test_a_hosted_model_and_a_chat_are_left_to_the_manager(shown, server, setting):
    assert shown([OLD], [NEW], **setting)[0] == {OLD, NEW}
    assert len(server.requests) == 2 and "maxItems" not in str(server.requests)


def test_a_session_has_a_bound_on_its_facts_and_on_its_calls(shown, server):
    shown([f"The jug number{n} is in the box." for n in range(20)])
    [tool] = server.requests[0]["tools"]
    facts = tool["function"]["parameters"]["properties"]["facts"]
    assert 3 <= facts["maxItems"] < 20 and facts["items"]["maxLength"] < 300
    assert len(server.requests) == 1 + MOST_CALLS
