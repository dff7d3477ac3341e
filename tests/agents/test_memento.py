import sys

import pytest
from arena import CUE, SITUATION, decide, to
from scripted import say, text_of

from twagents import InputError, Step
from twagents.agents.spec import find_agent, memory_of
from twagents.trace.events import Recall, ToolUse

RIGHT = "open crimson chest"


@pytest.fixture
def talk(enter, server):
    """Plays one decision with these replies, and returns the tools' answers."""

    def talk(*replies, **options):
        waiting = [*replies, to("user", RIGHT)]
        server.model = lambda body: say(waiting.pop(0))
        agent, recorder = enter("memento", **{"max_turns": 9, **options})
        assert decide(agent) == RIGHT
        return [it for it in recorder.events if isinstance(it, ToolUse)]

    return talk


def program(name, code, **more):
    return {"name": name, "help": "A program.", "command": [sys.executable, "-c", code], **more}


def test_system_lists_the_tools_and_explains_each(talk, server):
    listed, helped, missed = talk(
        to("system", "list_tools"), to("system", "help notes"), to("notse", "read")
    )
    assert listed.result == "user, system, notes, adviser"
    assert "rewrite" in helped.result
    assert missed.failed
    assert 'Did you mean "notes"' in missed.result
    assert f"{{{{FROM:system TO:memento}}}} {listed.result}" in text_of(server.requests[-1])
    assert not any("tools" in body for body in server.requests)


def test_notes_are_written_rewritten_and_read(talk):
    *_, missed, read = talk(
        to("notes", "write The map is red.") + to("notes", "write It rains."),
        to("notes", "rewrite 1 The map is blue."),
        to("notes", "rewrite 7 No such note."),
        to("notes", "read map"),
        top_k=1,
    )
    assert missed.failed
    assert read.result == "[step 3] Note 1: The map is blue."


def test_a_program_gets_the_models_text_on_its_input_only(talk):
    tools = [program("shout", "import sys; print(input().upper(), sys.argv[1:])")]
    (use,) = talk(to("shout", "a; echo $(b)"), tools=tools)
    assert use.result == "A; ECHO $(B) []"


def test_a_program_that_hangs_or_fails_is_a_failed_call(talk):
    tools = [
        program("slow", "import time; time.sleep(600)", timeout=0.2),
        program("broken", "raise SystemExit(3)"),
    ]
    slow, broken = talk(to("slow", "x"), to("broken", "x"), tools=tools)
    assert (slow.failed, slow.result) == (True, "Error: slow gave no answer in 0.2 s.")
    assert (broken.failed, broken.result) == (True, "Error: broken failed with status 3.")


def test_what_a_program_prints_is_held_to_the_budget(enter, offer, server):
    server.model = lambda body: say(to("flood", "x"))
    tools = [program("flood", "print('word ' * 9999)")]
    agent, recorder = enter("memento", offer(memory_tokens=20), tools=tools)
    decide(agent)
    assert 0 < text_of(server.requests[-1]).count("word ") <= 20
    assert sum(it.tokens for it in recorder.events if isinstance(it, Recall)) <= 20


def test_a_subordinate_has_its_own_prompt_and_sees_only_the_question(talk, server):
    tools = [{"name": "sage", "help": "Ask.", "prompt": "You are a sage."}]
    (use,) = talk(to("sage", "Which way?"), "North.", tools=tools)
    assert use.result == "North."
    assert text_of(server.requests[1]) == f"You are a sage.\n{to('sage', 'Which way?')}"


def test_answers_that_the_model_invents_are_ignored(talk):
    invented = "{{FROM:notes TO:memento}} amber {{END}}" + to("user", "open amber chest")
    (use,) = talk(to("notes", "read sextant") + invented)
    assert use.result == "Nothing new was found."


def test_the_loop_ends_after_max_turns(enter, server):
    server.model = lambda body: say(RIGHT if "No turn" in text_of(body) else to("system", "help"))
    assert decide(enter("memento", max_turns=3)[0]) == RIGHT
    assert len(server.requests) == 3


def test_the_embedded_model_is_asked_again_and_held_to_the_commands(enter, offer, server):
    server.model = lambda body: say("I would like to think about it.")
    services, asked = offer(name="local:any"), []
    complete = services.meter.complete
    services.meter.complete = lambda request: asked.append(request) or complete(request)
    decide(enter("memento", services)[0])
    assert [request.commands for request in asked] == [(), SITUATION.commands]
    assert "I would like to think about it." in text_of(server.requests[-1])


@pytest.mark.parametrize("reply", [CUE, f"{{{{FROM:memento TO:notes}}}} {CUE}"])
def test_a_note_in_a_broken_message_is_kept(enter, server, reply):
    server.model = lambda body: say(reply)
    agent, _ = enter("memento")
    agent.observe(Step(0, None, CUE, watched=True))
    assert [it.text for it in memory_of(agent).contents()] == [f"Note 1: {CUE}"]


@pytest.mark.parametrize(
    ("tool", "complaint"),
    [
        ({"name": "notes", "prompt": "p"}, "is taken"),
        ({"name": "a"}, "either a command or a prompt"),
        ({"name": "a", "command": ["no-such-program"]}, "no program"),
    ],
)
def test_an_unusable_tool_is_refused_before_the_run(tool, complaint):
    with pytest.raises(InputError, match=complaint):
        find_agent("memento", None, {"tools": [{"help": "h", **tool}]})
