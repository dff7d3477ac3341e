"""The rule player on real games, and on prompts that state just one thing."""

import pytest
from playing import experiment, traces

import twagents
from twagents import Recalled, Situation, Step
from twagents.agents.rule_player.policy import Policy
from twagents.analysis.play import positions
from twagents.errors import InputError
from twagents.trace.events import Played, Recall

pytestmark = pytest.mark.report

COOKING = {
    "suite": "cooking",
    "recipe": 2,
    "take": 2,
    "rooms": 6,
    "open": True,
    "cook": True,
    "cut": True,
}
GAMES = [COOKING, {"suite": "coin_collector"}, {"suite": "treasure_hunter", "level": 12}]
MEMORIES = """
from twagents import Recalled

class Empty:
    def remember(self, step): pass
    def recall(self, situation):
        assert situation.goal == situation.observation == situation.query
        return []

class Numbers(Empty):
    def __init__(self): self.seen = []
    def remember(self, step): self.seen.append(step.number)
    def recall(self, situation): return [Recalled(f"step {n}", (n,)) for n in self.seen[::-1]]

class Riddles(Empty):
    def recall(self, situation): return ["Seek where the sun sets over the hob."]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "memories.py").write_text(MEMORIES)
    own = [
        {"name": f"{folder}/memories.py:{name}", "label": name.lower()}
        for name in ("Empty", "Numbers", "Riddles")
    ]
    agents = ["baseline", "full_history", "recent", *own]
    games = [game | {"count": 1} for game in GAMES]
    settings = experiment(model="none", agents=agents, games=games, memory_tokens=128, max_steps=60)
    return folder / "run", twagents.run(settings, out=folder / "run", quiet=True)


def commands(folder, agent):
    return [[step.command for step in trace.of(Played)] for trace in traces(folder, agent)]


def test_it_wins_each_quest_with_the_whole_history_and_no_cooking_without(run):
    episodes = run[1].episodes.set_index(["agent", "suite"])
    assert episodes.status["full_history"].tolist() == ["won"] * 3
    assert episodes.progress["full_history"].tolist() == [1] * 3
    assert (episodes.status["baseline", "cooking"], episodes.cause["baseline", "cooking"]) == (
        "out_of_steps",
        "not_recalled",
    )


@pytest.mark.parametrize("agent", ["empty", "numbers", "riddles"])
def test_a_memory_that_returns_nothing_useful_equals_baseline_step_for_step(run, agent):
    assert commands(run[0], agent) == commands(run[0], "baseline")
    assert commands(run[0], agent) != commands(run[0], "full_history")


def test_the_queries_of_a_step_share_one_budget(run):
    for trace in traces(run[0], "recent"):
        spent, queries = [0], set()
        for event in trace.events:
            if isinstance(event, Played):
                spent.append(0)
            elif isinstance(event, Recall):
                spent[-1] += event.tokens
                queries.add(event.query.split()[0])
        assert max(spent) <= 128
        if trace.start.suite == "cooking":
            assert max(spent) > 100
            assert queries == {"What", "Where", "Which"}


def test_text_that_it_cannot_read_is_shown_and_blames_nobody(run):
    episodes = run[1].episodes.query("suite == 'cooking'").set_index("agent")
    assert (episodes.unread["riddles"], episodes.cause["riddles"]) == (1, "undetermined")
    assert episodes.unread["recent"] == 0


def test_its_results_are_never_a_models(run):
    folder, results = run
    assert results.episodes.model.isna().all()
    assert results.episodes.remark.str.startswith("rule player").all()
    assert "on cooking, with the rule player," in results.verdict()
    assert "Games were played by the rule player." in results.verdict()
    assert (folder / "plots" / "map.png").exists()


def test_the_measures_of_play_agree_with_a_recount(run):
    trace = next(it for it in traces(run[0], "baseline") if it.start.suite == "cooking")
    row = run[1].episodes.query("agent == 'baseline' and suite == 'cooking'").iloc[0]
    steps = trace.of(Played)
    walks = [it for it in steps[1:] if it.command.startswith("go ") and "-= " in it.observation]
    rooms = {it.room for it in positions(trace)}
    assert (row.moves, row.rooms_reentered) == (len(walks), len(walks) - len(rooms) + 1)
    assert row.recipe_reread == sum(it.command == "examine cookbook" for it in steps) - 1 > 0
    assert row.walkthrough_steps == len(trace.start.walkthrough)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"games": [{"suite": "simple"}]}, "cannot play simple freely. It plays cooking, coin"),
        ({"games": [COOKING], "commands": "hidden"}, "chooses among the listed commands"),
    ],
)
def test_it_refuses_what_it_cannot_play(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        twagents.run(experiment(model="none", **settings), out=tmp_path, quiet=True)


HALL = Step(9, "look", "-= Hall =-\nThere is an exit to the east. Try going north, or going west.")
WAYS = ["go east", "go north", "go west"]
COIN = Recalled("> go north\n-= Attic =-\nThere is a coin on the floor. Try going west.", (4,))


@pytest.mark.parametrize(
    ("recalled", "best"),
    [
        ([], WAYS),
        ([Recalled("The coin is in the attic. The attic is west of the hall.")], WAYS),
        ([Recalled("> look\n-= Hall =-", (3,)), COIN], ["go north"]),
        # With a step missing between them, only the attic's exits tell which ways may lead there.
        ([Recalled("> look\n-= Hall =-", (2,)), COIN], ["go east", "go north"]),
    ],
)
def test_it_follows_a_way_only_if_the_prompt_states_one(recalled, best):
    situation = Situation("Find the coin and take it.", HALL.observation, tuple(WAYS), (HALL,))
    assert Policy(situation).move(recalled).commands == best
