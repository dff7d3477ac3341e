"""Each agent takes in a chat by sessions, and answers a question about it in its own words."""

import json
import re
from dataclasses import replace

import pytest
from arena import AGENTS, CUE, graph_reply, is_extraction, marked, player, to
from scripted import call, completion, reader, say, text_of, tools_of

from twagents import Recalled, Situation, Step
from twagents.agents.labels import Labels
from twagents.agents.prompt import CHAT_INSTRUCTIONS
from twagents.agents.spec import memory_of
from twagents.memory.saved import write_items
from twagents.models.provider import chat_request
from twagents.models.stable import StableRequest
from twagents.trace.events import Note


def session(name, time, first, *messages):
    numbered = enumerate(messages, first)
    return [Step(n, None, text, True, time, role, name) for n, (role, text) in numbered]


FIRST = session(
    "a",
    "2024-05-08T09:30",
    0,
    ("system", "Always answer in plain English."),
    ("user", "I saw the dentist yesterday."),
    ("tool", "Calendar entry number nine exists."),
    ("assistant", "The dentist wants another visit."),
)
SECOND = session("b", "2024-05-19T20:00", 4, ("user", "My sister Ada moved to Oslo."))
FACTS = ["The dentist is called Berg.", "The dentist has a blue door."]
ASKED = "What do you know of the dentist?"
QUESTION = Situation(ASKED, ASKED, memory_tokens=512, is_question=True, time="2024-06-01")
ANSWER = "Two things:\n1. " + "a long story " * 40 + "\n2. a door"
EXTRACTING = ["langmem", "summary", "memento", "mem0", "static_control", "agent_control", "both"]
EXTRACTING += ["graphiti"]
VERBATIM = ["mem0_raw", "both_raw", "memorizz", "graphiti_raw", "mempalace"]


def chatter(body):
    """Finds the same two facts in any talk of the dentist, in one call. It searches once."""
    text, tools, last = text_of(body), tools_of(body), body["messages"][-1]
    facts = ["Ada lives in Oslo."] if "Oslo" in last["content"] else FACTS
    if schema := body.get("response_format", {}).get("json_schema"):
        reply = graph_reply(schema["name"], last["content"])
        if "edges" in reply:
            reply["edges"] = [reply["edges"][0] | {"fact": fact} for fact in facts]
        return say(json.dumps(reply))
    if is_extraction(body):
        return say(json.dumps({"memory": [{"text": fact} for fact in facts]}))
    if "Facts" in tools:
        return call("Facts", facts=facts)
    if tools == ["add_memory"]:
        return call("add_memory", thinking="", content=facts)
    if "Write the new summary." in text:
        return say(" ".join(FACTS))
    if "you only watch" in text:
        return say(to("notes", "write " + "\n".join(facts)))
    if "You are memento" in text:
        script = [to("system", "help user"), to("adviser", "Well?"), to("notes", "read dentist")]
        return say([*script, to("user", ANSWER)][len(body["messages"]) // 2 - 1])
    if "search_memory" in tools and last["role"] != "tool":
        query = {"query": "dentist"} if "search_episodes" in tools else {"keywords": ["dentist"]}
        return call("search_memory", **query)
    return call("act", answer=ANSWER) if "act" in tools else say(ANSWER)


def cutting(body):
    """Its reply ends inside the second fact."""
    message = chatter(body)
    holder = message["tool_calls"][0]["function"] if "tool_calls" in message else message
    key = "content" if holder is message else "arguments"
    holder[key], cut, _ = holder[key].partition("blue door")
    answer = completion(body, message)
    answer["choices"][0]["finish_reason"] = "length" if cut else "stop"
    return answer


@pytest.fixture
def chat(enter, offer, server):
    """Builds a contestant for a chat, and hands it the sessions as the harness does."""
    server.model = chatter

    def chat(label, *sessions, **options):
        services, labels = offer(), Labels()
        prompter = replace(
            services.prompter, instructions=CHAT_INSTRUCTIONS, _labels=labels, is_chat=True
        )
        entry = AGENTS.get(label, {"name": label}) | options
        agent, recorder = enter(services=replace(services, prompter=prompter), **entry)
        for steps in sessions:
            for step in steps:
                labels.add(step)
                if not hasattr(memory_of(agent), "remember_many"):
                    agent.observe(step)
            if hasattr(memory_of(agent), "remember_many"):
                memory_of(agent).remember_many(steps)
        return agent, recorder

    return chat


def held(agent):
    return {item.text: item.steps for item in memory_of(agent).contents()}


def notes(recorder):
    return {event.name: event.data for event in recorder.events if isinstance(event, Note)}


def our_words(body):
    """A request, but for the examples in mem0's and Graphiti's prompts, which name games."""
    if is_extraction(body):
        return body["messages"][-1]["content"]
    if "response_format" in body:
        return " ".join(re.findall(r"text game|game's", text_of(body)))
    return json.dumps([body["messages"], body.get("tools")])


@pytest.mark.parametrize("label", marked([*EXTRACTING, "memorizz"]))
def test_no_prompt_on_a_chat_speaks_of_a_game_and_an_answer_comes_back_whole(chat, server, label):
    agent, _ = chat(label, FIRST, SECOND)
    remembering = len(server.requests)
    assert agent.act(QUESTION) == ANSWER
    assert not re.search("command", " ".join(map(our_words, server.requests[remembering:])), re.I)
    prompt = text_of(server.requests[-1])
    assert "Today is 2024-06-01." in prompt
    assert label == "summary" or re.search(r"\] 2024-05-08 .*dentist", prompt)
    agent.act(replace(QUESTION, commands=("Berg", "Dahl")))
    assert not re.search(r"\bgame\b", " ".join(map(our_words, server.requests)), re.I)


@pytest.mark.parametrize("label", marked(EXTRACTING))
def test_a_session_is_read_at_once_with_its_roles_and_its_date(chat, server, label):
    agent, _ = chat(label, FIRST)
    most = {"agent_control": 2, "both": 3, "graphiti": 4}.get(label, 1)
    assert 1 <= len(server.requests) <= most
    prompt = "\n".join(body["messages"][-1]["content"] for body in server.requests)
    assert "2024-05-08" in prompt
    assert all(step.observation in prompt for step in FIRST)
    assert re.search(r"(assistant: |Ai Message =+\n\n)The dentist wants", prompt)
    named = () if label == "summary" else (0, 1, 2, 3)
    for fact in FACTS:
        assert [steps for text, steps in held(agent).items() if fact in text] == [named]


@pytest.mark.parametrize("label", marked(VERBATIM))
def test_without_extraction_each_step_of_any_role_is_an_item(chat, label):
    agent, _ = chat(label, FIRST, SECOND)
    steps = {step.observation: (step.number,) for step in FIRST + SECOND}
    assert steps.items() <= held(agent).items()
    for text in steps:
        found = memory_of(agent).recall(replace(QUESTION, goal=text, observation=text))
        assert Recalled(text, steps[text]) in found


@pytest.mark.parametrize("label", marked(EXTRACTING))
def test_a_reply_that_is_cut_keeps_its_whole_facts_and_leaves_a_note(chat, server, label):
    server.model = cutting
    agent, recorder = chat(label, FIRST)
    assert any(FACTS[0] in text for text in held(agent))
    assert label == "summary" or not any("has a" in text for text in held(agent))
    assert "max_tokens" in notes(recorder)["extraction_cut"]["message"]


@pytest.mark.parametrize("label", marked(EXTRACTING))
def test_a_session_of_which_nothing_is_kept_leaves_a_note(chat, server, label):
    server.model = lambda body: say("" if label in ("summary", "memento") else "no {JSON} here")
    _, recorder = chat(label, FIRST)
    assert notes(recorder)["nothing_extracted"] == {"step": 0, "last_step": 3}


@pytest.mark.parametrize("label", marked(["mem0", "agent_control"]))
def test_mem0_counts_yesterday_from_the_sessions_date(chat, server, label):
    chat(label, FIRST, SECOND)
    prompts = [body["messages"][-1]["content"] for body in server.requests if is_extraction(body)]
    dates = [re.findall(r"## \w+ Date\n(.*)", prompt) for prompt in prompts]
    assert dates == [["2024-05-08"] * 2, ["2024-05-19"] * 2]


def test_langmem_is_told_the_date_apart_from_the_messages_that_it_takes_facts_from(chat, server):
    chat("langmem", FIRST)
    instructions, messages = text_of(server.requests[0]).split("<session_")
    assert "2024-05-08" in instructions
    assert "2024-05-08" not in messages


@pytest.mark.parametrize("label", marked(["langmem", "summary", "mem0", "graphiti"]))
def test_a_log_without_sessions_shows_the_model_where_the_date_changes(chat, server, label):
    chat(label, [replace(step, session=None) for step in FIRST + SECOND])
    prompt = server.requests[0]["messages"][-1]["content"]
    assert prompt.index("another visit") < prompt.index("2024-05-19") < prompt.index("Oslo")


@pytest.mark.extra("graphiti")
def test_graphiti_sees_earlier_parts_of_one_session_only_and_shows_when_a_fact_began(chat, server):
    agent, _ = chat("graphiti", FIRST[:2], FIRST[2:], SECOND)
    prompts = [text for text in map(text_of, server.requests) if "<CURRENT MESSAGE>" in text]
    assert [FIRST[1].observation in text for text in prompts if "ENTITY TYPES" in text][1] is True
    assert not [text for text in prompts if "Oslo" in text and FIRST[1].observation in text]
    found = memory_of(agent).recall(replace(QUESTION, goal="Oslo", observation="Oslo"))
    assert "Ada lives in Oslo. (valid from 2024-05-19)" in [item.text for item in found]


@pytest.mark.parametrize("label", marked(["langmem", "summary", "memento", "mem0", "both"]))
def test_the_steps_of_a_probe_are_still_read_one_by_one(enter, server, label):
    server.model = reader if label == "langmem" else player
    steps = [Step(0, None, "You are on a ship.", True), Step(1, "wait", CUE, True)]
    alone, together = (enter(**AGENTS.get(label, {"name": label}))[0] for _ in range(2))
    for step in steps:
        alone.observe(step)
    before = list(server.requests)
    memory_of(together).remember_many(steps)
    assert server.requests == before * 2


@pytest.mark.parametrize("label", marked(["langmem", "summary", "memento", "mem0"]))
def test_a_visit_to_a_house_takes_one_call(enter, server, label):
    server.model = chatter
    agent, _ = enter(**AGENTS.get(label, {"name": label}))
    memory_of(agent).remember_many([Step(n, None, CUE, True, session="1") for n in range(9)])
    assert len(server.requests) == 1


@pytest.mark.parametrize("label", marked(EXTRACTING))
def test_the_same_sessions_bring_the_same_requests_so_that_a_replay_finds_them(chat, server, label):
    def listing(body):
        """With five old facts in a prompt, two random orders seldom agree."""
        if "Facts" in tools_of(body):
            return call("Facts", facts=[f"The dentist has {count} chairs." for count in range(5)])
        return chatter(body)

    def requests():
        server.requests.clear()
        chat(label, FIRST, SECOND)[0].act(QUESTION)
        return [StableRequest(chat_request(body), {}).digest for body in server.requests]

    server.model = listing
    assert requests() == requests() != []


def test_langmem_asks_again_if_a_model_spends_its_one_call_on_an_old_fact(chat, server):
    def patching(body):
        if "PatchDoc" not in tools_of(body):
            return chatter(body)
        key = re.search(r"id=(\S+) .*\n.*Berg", text_of(body))[1]
        patch = {"op": "replace", "path": "/facts/0", "value": "The dentist is Dahl."}
        return call("PatchDoc", json_doc_id=key, planned_edits="", patches=[patch])

    server.model = patching
    agent, _ = chat("langmem", FIRST, SECOND, stores=["semantic"])
    new = {"The dentist is Dahl.": (4,), "Ada lives in Oslo.": (4,)}
    assert held(agent) == {FACTS[1]: (0, 1, 2, 3), **new}
    assert [body["tool_choice"] for body in server.requests] == ["required"] * 3


def test_langmem_stops_asking_a_model_whose_patches_name_no_fact(chat, server):
    server.model = lambda body: call("PatchDoc") if "PatchDoc" in tools_of(body) else chatter(body)
    agent, _ = chat("langmem", FIRST, SECOND, stores=["semantic"])
    assert len(server.requests) == 1 + 3 + 1
    assert "Ada lives in Oslo." in held(agent)


def cut_text(text):
    """As the embedded server gives a call that does not end."""
    choice = {"index": 0, "message": {"content": text}, "finish_reason": "length"}
    return lambda body: completion(body, {}, choices=[choice])


def test_langmem_keeps_the_whole_facts_of_a_call_that_is_cut_text(chat, server):
    server.model = cut_text('{"name": "Facts", "arguments": {"facts": ["One.", "Two.", "Thr')
    assert list(held(chat("langmem", FIRST, stores=["semantic"])[0])) == ["One.", "Two."]


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (lambda body: call("act", answer=2022), "2022"),
        (lambda body: call("act", text="In May."), "In May."),
        (lambda body: say("In May.\nOr June."), "In May.\nOr June."),
        (cut_text('{"name": "act", "arguments": {"answer": "In May, or'), "In May, or"),
    ],
)
@pytest.mark.parametrize("label", marked(["langmem", "both_raw"]))
def test_an_answer_counts_in_whatever_form_it_comes(chat, server, label, model, answer):
    agent, _ = chat(label)
    server.model = model
    assert agent.act(QUESTION) == answer


def test_a_saved_summary_keeps_the_role_and_date_of_a_step_that_waits(chat, server, tmp_path):
    memory_of(chat("summary", FIRST, every=5)[0]).save(tmp_path)
    loaded = memory_of(chat("summary", every=5)[0])
    loaded.load(tmp_path)
    loaded.remember_many(SECOND)
    assert "(Today is 2024-05-08.)\nsystem: Always" in text_of(server.requests[0])


@pytest.mark.parametrize(
    ("label", "file", "items", "text"),
    [
        ("summary", "summary", ["", [CUE, [7]]], CUE),
        ("memento", "notes", [[CUE, 7]], f"Note 1: {CUE}"),
    ],
)
def test_a_memory_that_was_saved_before_sessions_loads(chat, tmp_path, label, file, items, text):
    write_items(tmp_path, file, items)
    agent, _ = chat(label)
    memory_of(agent).load(tmp_path)
    assert held(agent) == {text: (7,)}
