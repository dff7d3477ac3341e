from pathlib import Path

from playing import forked_command

from twagents.suites import built_game, plan_worlds


def test_a_person_wins_by_typing_the_walkthrough(tmp_path):
    ((spec,),) = plan_worlds("recall", {"distance": 4}, 1, 0, Path())
    typed = "\n".join(["print_state", *built_game(spec).secrets.walkthrough])
    done = forked_command("play", "recall", "distance=4", cwd=tmp_path, input=typed)
    assert done.returncode == 0, done.stderr
    assert "You won, with 1 of 1 points." in done.stdout
    assert not list(tmp_path.iterdir())


def test_an_agent_is_shown_with_its_memory(server, tmp_path):
    flags = ["--agent", "recent", "--model", "openai:s", "--base-url", server.url]
    done = forked_command("play", "recall", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert all(
        it in done.stdout for it in ("Memory and model", "recalled:", "stored by now", "won")
    )


def test_a_mistyped_option_is_named(tmp_path):
    done = forked_command("play", "recall", "distanse=3", cwd=tmp_path)
    assert done.returncode == 2
    assert 'Did you mean "distance"?' in done.stderr


def test_a_history_is_not_played_by_hand(tmp_path):
    done = forked_command("play", "house", cwd=tmp_path)
    assert done.returncode == 2
    assert "Watch one with --agent" in done.stderr
