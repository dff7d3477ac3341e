"""Every contestant that runs a library or writes its own memory, and a model that can play them."""

import json
import re

import pytest
from scripted import call, choose, say, text_of, tools_of

from twagents import Situation, Step
from twagents.agents.registry import BUILT_IN

AGENTS = {
    "summary": {"name": "summary"},
    "memento": {"name": "memento"},
    "memento_reading": {"name": "memento", "read_first": False},
    "mem0": {"name": "mem0"},
    "mem0_raw": {"name": "mem0", "infer": False},
    "static_control": {"name": "agentscope", "mode": "static_control"},
    "agent_control": {"name": "agentscope", "mode": "agent_control"},
    "both": {"name": "agentscope"},
    "both_raw": {"name": "agentscope", "infer": False},
    "memorizz": {"name": "memorizz"},
    "memorizz_cached": {"name": "memorizz", "tools": False, "semantic_cache": True},
    "graphiti": {"name": "graphiti"},
    "graphiti_raw": {"name": "graphiti", "infer": False},
}
CUE = "The sextant is in the crimson chest."
QUESTION = Step(3, "go down", "Two chests stand here.")
SITUATION = Situation(
    "Find the sextant.",
    QUESTION.observation,
    ("open amber chest", "open crimson chest"),
    (QUESTION,),
)


def entries(labels=AGENTS):
    return [{**AGENTS[label], "label": label} for label in labels]


def marked(labels=AGENTS):
    """Labels as a test's parameters, each marked with the extra that it needs."""

    def marks(name):
        return [pytest.mark.extra(extra)] if (extra := BUILT_IN[name].extra) else []

    return [pytest.param(it, marks=marks(AGENTS.get(it, {"name": it})["name"])) for it in labels]


def show_cue(agent):
    agent.observe(Step(0, None, "You are on a ship.", watched=True))
    agent.observe(Step(1, "wait", CUE, watched=True))
    agent.observe(Step(2, "wait", "A gull cries.", watched=True))


def decide(agent):
    agent.observe(QUESTION)
    return agent.act(SITUATION)


def to(receiver, text):
    return f"{{{{FROM:memento TO:{receiver}}}}} {text} {{{{END}}}}"


def is_extraction(body):
    return "## New Messages" in body["messages"][-1]["content"]


def graph_reply(schema, prompt):
    """A step's last line is a fact that joins its first and last long word.

    It outdates the facts that begin with the same two words.
    """

    def part(name):
        return re.search(rf"<{name}>\n(.*?)\n</{name}>", prompt, re.S)[1].strip()

    if schema == "EdgeDuplicate":
        start = " ".join(part("NEW FACT").split()[:2])
        known = part("EXISTING FACTS") + part("FACT INVALIDATION CANDIDATES")
        older = re.findall(rf"idx': (\d+), 'fact': '{re.escape(start)} ", known)
        return {"duplicate_facts": [], "contradicted_facts": list(map(int, older))}
    if schema == "NodeResolutions":
        names = enumerate(re.findall(r'"name": "(.*?)"', part("ENTITIES")))
        rows = [{"id": at, "name": name, "duplicate_candidate_id": -1} for at, name in names]
        return {"entity_resolutions": rows}
    if schema == "SummarizedEntities":
        return {"summaries": []}
    step = part(re.search(r"<(TEXT|CURRENT.MESSAGE)>\n", prompt)[1])
    fact = step.rpartition("\n")[2]
    first, *_, last = re.findall(r"\w{4,}", fact) * 2 or ["step", "end"]
    if schema == "ExtractedEntities":
        return {"extracted_entities": [{"name": it, "entity_type_id": 0} for it in (first, last)]}
    edge = {"source_entity_name": first, "target_entity_name": last, "relation_type": "WITH"}
    time = re.search(r"\d{4}-[\d-]+.[\d:]+", part("REFERENCE_TIME"))[0]
    return {"edges": [edge | {"fact": fact, "valid_at": f"{time}Z"}]}


def player(body):
    """Keeps the last line of each step, searches once, and acts on what its prompt holds."""
    text, tools, last = text_of(body), tools_of(body), body["messages"][-1]
    if schema := body.get("response_format", {}).get("json_schema"):
        return say(json.dumps(graph_reply(schema["name"], last["content"])))
    if is_extraction(body):
        new = re.search(r"## New Messages\n\w+: (.*?)\n(assistant: |\n+## )", last["content"], re.S)
        return say(json.dumps({"memory": [{"text": new[1].rpartition("\n")[2]}]}))
    if "Write the new summary." in text:
        lines = last["content"].splitlines()[:-1]
        return say("\n".join(it for it in lines if it and not it.endswith(":")))
    if tools == ["add_memory"]:
        return call("add_memory", thinking="", content=[last["content"].rpartition("\n")[2]])
    if "you only watch" in text:
        step = re.search(r"\}\} (.*) \{\{END", last["content"], re.S)[1]
        return say(to("notes", "write " + step.rpartition("\n")[2]))
    goal = re.search(r"Goal:\n(.+)", text)[1]
    if "You are memento" in text:
        unread = "You remember:" not in text and len(body["messages"]) == 2
        return say(to("notes", f"read {goal}") if unread else to("user", choose(text)))
    if "search_memory" in tools and last["role"] != "tool":
        return call("search_memory", keywords=[goal])
    return call("act", command=choose(text)) if "act" in tools else say(choose(text))
