"""A whole agent can be read and asked about a history, and learns nothing from that."""

import pytest
from arena import AGENTS, CUE, marked, player, show_cue
from scripted import call, say, text_of, tools_of

from twagents import Situation, Step
from twagents.agents.spec import memory_of

ASKED = "Where is the sextant?"
LAST = Step(2, "wait", "A gull cries.", watched=True)
QUESTION = Situation(ASKED, ASKED, ("amber", "crimson"), (LAST,), (), 512, "", is_question=True)
WHOLE = [*marked(["memento", "static_control", "both_raw", "memorizz"]), "langmem"]


def eager_to_save(body):
    """Stores whatever it may, and otherwise answers from its prompt."""
    text, tools = text_of(body), tools_of(body)
    if ASKED not in text:
        if tools == ["manage_memory"]:
            return call("manage_memory", content=text.rpartition("\n")[2])
        return player(body)
    answer = "crimson" if CUE in text else "amber"
    if "You are memento" in text and len(body["messages"]) == 2:
        return say("{{FROM:memento TO:notes}} write I was asked. {{END}}")
    if "search_episodes" in tools and body["messages"][-1]["role"] != "tool":
        saving = call("manage_memory", content="I was asked.")["tool_calls"]
        return {"tool_calls": saving + call("search_episodes", query=ASKED)["tool_calls"]}
    return call("act", command=answer) if tools else say(answer)


@pytest.mark.parametrize("label", WHOLE)
def test_a_question_is_read_and_answered_and_teaches_nothing(label, enter, server):
    server.model = eager_to_save
    agent, _ = enter(**AGENTS.get(label, {"name": label}))
    show_cue(agent)
    before = memory_of(agent).contents()
    assert any(CUE in item.text for item in agent.recall(QUESTION))
    assert agent.act(QUESTION) == "crimson"
    assert "Choices:\namber\ncrimson" in text_of(server.requests[-1])
    assert memory_of(agent).contents() == before
