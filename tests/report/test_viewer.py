import re
from itertools import count

import pytest
from analysis.synthetic import (
    CUE,
    FILLER,
    OLD,
    OUTDATED,
    QUESTION,
    call,
    free_play,
    history,
    probe,
    write_run,
)
from playing import traces
from playwright.sync_api import expect

import twagents
from twagents.analysis import load, write_report
from twagents.reader import CAUSES
from twagents.trace.events import Answer, Asked, Item, Played, Recall, ToolUse, Write
from twagents.trace.evidence import Passage, Question

pytestmark = pytest.mark.extra("browser")

OPEN = ".budget[aria-current]"
MARKUP = '</script><img src="x.png" onerror="alert(1)"><script>alert(2)</script><!--'
PHONE = {"width": 390, "height": 700}
KEY, CHEST = "The key is in the oak chest.", "The oak chest stands in the attic."


def moves():
    """One question with 60 outdated steps, a long recall and prompt, and half of its evidence."""
    trace, numbers = (
        history("langmem", "moves", {512: "n"}, reader="model", model="made-up"),
        count(),
    )
    old = [f"The key is in box {box}." for box in range(60)]
    speech = "Ben talks on.\n" * 150 + "He likes quinces."
    texts = [*old, KEY, CHEST, speech]
    steps = [Played(number=next(numbers), observation=text, by="script") for text in texts]
    *outdated, key, chest, _ = (Passage(text=step.text, step=step.number) for step in steps)
    question = Question(
        id="q0",
        text="Which room is the key in?",
        ability="link",
        after=steps[-1].number,
        evidence=((key, chest),),
        outdated=outdated,
        choices=("attic", "hall"),
        answer="attic",
    )
    items = [Item(text=texts[step], steps=(step,)) for step in (*range(20), key.step)]
    asking = [Recall(items=items), call(prompt=speech, content="hall")]
    asking.append(Answer(memory_tokens=512, reply="hall", choice="hall"))
    again = question.model_copy(update={"id": "q1", "text": "And where is the zebra?"})
    write = Write(store="semantic", text="Ben once kept a zebra.")
    trace.events[:] = [*steps[:9], write, *steps[9:]]
    trace.events.extend([Asked(question=question), *asking, Asked(question=again), *asking])
    return trace


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    search = ToolUse(name="search_memory", arguments='{"query": "key"}', result="Found two.")
    marked_up = {"shown": (MARKUP, CUE, QUESTION), "goal": MARKUP, "recalled": [MARKUP]}
    played = [
        probe("baseline", "g0", "lost"),
        probe("baseline", "g1", "won"),
        probe("langmem", "g0", recalled=[FILLER, f"Noted: {CUE}"], calls=[search, call()]),
        probe("langmem", "g1", "lost", recalled=[CUE], stored=[CUE]),
        probe("langmem", "g2", "crashed", reason="KeyError: 7"),
        probe(MARKUP, MARKUP, calls=[call(prompt=MARKUP, content=MARKUP)], **marked_up),
        free_play("baseline", "kitchen"),
        probe(
            "baseline", "moved", shown=(OLD, CUE, QUESTION), outdated=(OUTDATED,), suite="update"
        ),
        history("langmem", "long", {128: "un" * 120, 512: "yn" * 120}, filler=3, model="made-up"),
        history("baseline", "long", {128: "n" * 240, 512: "n" * 240}, filler=3, model="made-up"),
        moves(),
    ]
    return write_report(load(write_run(tmp_path_factory.mktemp("run"), played))).as_uri()


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, with the console messages, dialogs and requests that it has seen."""
    page, troubles = browser.new_page(), []
    page.set_default_timeout(10_000)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    own = re.compile(r"data:|file:.*/report\.html")
    page.on("request", lambda request: own.match(request.url) or troubles.append(request.url))
    return page, troubles


@pytest.fixture
def visit(tab):
    """Loads a report afresh. Fails the test on any console message, dialog or request."""
    page, troubles = tab
    troubles.clear()
    page.set_viewport_size({"width": 1280, "height": 720})

    def visit(address):
        page.goto("about:blank")
        page.goto(address)
        expect(page.locator("#matches")).not_to_be_empty()
        return page

    yield visit
    assert troubles == []


@pytest.fixture
def page(visit, report):
    return visit(report)


def open_game(page, game, agent):
    page.fill("#filter-find", game)
    page.select_option("#filter-agent", agent)
    expect(page.locator("#episodes a")).to_have_count(1)
    page.locator("#episodes a").click()
    expect(page.locator("#game")).to_have_text(game)


def test_filters_narrow_the_episodes(page):
    rows = page.locator("#episodes a")
    expect(rows).to_have_count(11)
    for name, value, left in (
        ("suite", "recall", 6),
        ("agent", "langmem", 3),
        ("outcome", "lost", 1),
        ("cause", "never_stored", 0),
        ("agent", "baseline", 1),
    ):
        page.select_option(f"#filter-{name}", value)
        expect(rows).to_have_count(left)


def test_two_agents_are_followed_side_by_side_with_the_keyboard(page):
    left, right = page.locator("#left .step"), page.locator("#right .step")
    open_game(page, "g0", "langmem")
    expect(left.locator(".evidence mark")).to_have_text([CUE])
    expect(left).to_contain_text("Tool search_memory")
    expect(left).to_contain_text("100 tokens in, 5 out")
    expect(right).to_contain_text("lost: never stored")
    page.keyboard.press("p")
    expect(right.get_by_text("You play a game.")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(left).to_contain_text("You find the key.")
    expect(right).to_contain_text("It is empty.")
    page.keyboard.press("e")
    expect(right.locator("mark")).to_have_text(CUE)

    page.fill("#filter-find", "g")
    page.keyboard.press("Enter")
    expect(page.locator("#stage")).to_be_focused()
    page.keyboard.press("j")
    expect(left).to_contain_text("lost: recalled, not used")
    page.keyboard.press("j")
    expect(left).to_contain_text("KeyError: 7")


def test_a_link_leads_back_to_its_step(page, report):
    open_game(page, "g1", "langmem")
    page.click("#back")
    link = page.locator("#link").get_attribute("href")
    page.goto(report)
    page.goto(report + link)
    for _ in ("within the page", "on loading it"):
        expect(page.locator("#game")).to_have_text("g1")
        expect(page.locator("#link")).to_have_text("Step 2 of 4")
        expect(page.locator("#right .step")).to_contain_text(FILLER)
        page.reload()


def test_markup_shows_as_text(page):
    open_game(page, MARKUP, MARKUP)
    expect(page.locator("#left .reply")).to_have_text(MARKUP)
    expect(page.locator("#left .item .text").last).to_have_text(MARKUP)
    expect(page.locator("#costs").get_by_text(MARKUP).first).to_be_visible()
    page.locator("#slider").fill("0")
    page.fill("#search", MARKUP)
    expect(page.locator("#left .item .hit")).to_have_text(MARKUP)
    expect(page.locator('img[src="x.png"]')).to_have_count(0)


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_history_opens_at_its_questions_with_their_verdicts(page):
    open_game(page, "long", "langmem")
    left, about = page.locator("#left .step"), page.locator("#about")
    expect(left.locator(".outcome")).to_have_text("120 of 240 recalled at 512 tokens")
    expect(about).to_contain_text("Where is parcel 0?")
    expect(left.locator(".budget")).to_have_text(
        ["At 128 tokens: unknown", "At 512 tokens: recalled"]
    )
    expect(left.locator(".evidence mark")).to_contain_text("parcel 0 lies in the red chest")
    page.keyboard.press("d")
    expect(about).to_contain_text("Where is parcel 1?")
    expect(left.locator(".budget .verdict")).to_have_text(["not recalled", "not recalled"])
    page.keyboard.press("e")
    expect(left).to_contain_text("Step 5: observation")


def test_the_view_outlives_a_visit_to_another_section(page):
    open_game(page, "g1", "langmem")
    for section in ("Costs", "Traces"):
        page.locator("nav").get_by_text(section).click()
    page.reload()
    expect(page.locator("#game")).to_have_text("g1")
    expect(page.locator("#traces h2")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("link", "message", "is_shown"),
    [
        ("game=g9&left=langmem", "no episode of langmem on g9", False),
        ("game=long&question=q999", "long has no question “q999”", False),
        ("game=g0&step=99", "has a step 99", True),
        ("game=long&at=7", "a budget of 7 tokens", True),
        ("game=long&right=nobody", "does not hold nobody", True),
    ],
)
def test_a_link_to_what_is_not_there_says_so(visit, report, link, message, is_shown):
    page = visit(f"{report}#{link}")
    expect(page.get_by_role("alert")).to_contain_text(message)
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#sides")).to_be_visible(visible=is_shown)


def test_an_arrow_steps_on_after_an_agent_was_chosen(page):
    open_game(page, "g0", "baseline")
    agents = page.locator("#left select")
    agents.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#link")).to_have_text("Step 4 of 4")
    expect(agents).to_have_value("baseline")


def test_a_chosen_episode_comes_into_view_and_spaces_do_not_hide_it(page):
    page.set_viewport_size({"width": 900, "height": 300})
    page.fill("#filter-find", " kitchen ")
    expect(page.locator("#episodes a")).to_have_count(1)
    page.locator("#episodes a").click()
    expect(page.locator("#left select")).to_be_in_viewport()


def test_evidence_and_outdated_statements_have_a_key_each(page):
    open_game(page, "moved", "baseline")
    for key, text in (("e", CUE), ("o", OLD), ("e", CUE)):
        page.keyboard.press(key)
        expect(page.locator("#left .item mark")).to_have_text(text)


def number(page, *filters):
    """The first figure of the report that leads to a list with these filters."""
    wanted = "".join(f"[href*='{each}']" for each in filters)
    link = page.locator(f"a[href*='section=traces']{wanted}").first
    link.evaluate("(link) => link.closest('details')?.setAttribute('open', '')")
    return link


def test_a_number_leads_to_its_first_question_and_a_question_to_its_evidence(page):
    number(page, "list=questions", "agent=langmem", "ability=link", "budget=512").click()
    expect(page.locator("#matches")).to_contain_text("2 of")
    expect(page.locator("#traces h2")).to_be_in_viewport()
    expect(page.locator("#left select")).to_have_value("langmem")
    expect(page.locator("#about")).to_contain_text("Which room is the key in?")
    expect(page.locator("#episodes a").first).to_have_attribute("aria-current", "true")
    page.select_option("#filter-ability", "where")
    page.select_option("#filter-verdict", "recalled")
    expect(page.locator("#matches")).to_contain_text("120 of")
    page.locator("#episodes a", has_text="Where is parcel 6?").click()
    expect(page.locator(f"#left {OPEN}")).to_have_text("At 512 tokens: recalled")
    page.locator("#left .passage").get_by_text("step 30").click()
    expect(page.locator("#left mark")).to_have_text("Ana says that parcel 6 lies in the red chest.")


def test_a_count_of_causes_leads_to_its_questions(page):
    number(page, "agent=langmem", "ability=where", "cause=not_recalled").click()
    expect(page.locator("#matches")).to_contain_text("240 of")
    expect(page.locator("#filter-cause")).to_have_value("not_recalled")
    expect(page.locator("#episodes a").first).to_contain_text("Where is parcel 1?")


def test_the_focus_follows_the_view_and_the_filter_has_a_key(page):
    for link in (page.locator("nav").get_by_text("Traces"), number(page, "agent=langmem")):
        link.press("Enter")
        expect(page.locator("#traces")).to_be_focused()
        page.keyboard.press("Tab")
        expect(page.locator("#filter-find")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()
    page.keyboard.press("f")
    expect(page.locator("#filter-find")).to_be_focused()
    expect(page.locator("#filter-find")).to_be_in_viewport()
    page.locator("#episodes a").first.press("ArrowDown")
    expect(page.locator("#episodes a").nth(1)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#stage :focus")).to_have_count(1)


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE])
def test_the_next_question_comes_into_view_from_the_end_of_a_long_prompt(visit, report, size):
    page = visit(f"{report}#game=moves")
    page.set_viewport_size(size)
    page.get_by_text("Exact prompt").click()
    page.locator("#left .reply").scroll_into_view_if_needed()
    expect(page.locator("#about")).not_to_be_in_viewport()
    expect(page.get_by_role("button", name="Next question")).to_be_in_viewport()
    page.get_by_role("button", name="Next question").click()
    expect(page.locator("#about").get_by_text("And where is the zebra?")).to_be_in_viewport()
    expect(page.locator("#stage")).to_be_focused()


def test_the_verdict_its_cause_and_what_is_missing_come_first_and_long_lists_are_folded(
    visit, report
):
    page = visit(f"{report}#game=moves")
    expect(page.locator(f"#left {OPEN}")).to_have_text("At 512 tokens: not recalledwrong")
    expect(page.locator("#left .cause")).to_contain_text("partly recalled")
    passages = page.locator("#left .passage")
    expect(passages).to_have_text([f"foundstep 60{KEY}", f"missingstep 61{CHEST}"])
    for part in (passages.last, page.locator("#left .item").first):
        expect(part).to_be_in_viewport()
    expect(page.locator("#left .item:visible")).to_have_count(4)
    expect(page.locator("#left .item.evidence")).to_be_visible()
    oldest = page.locator("#below").get_by_text("The key is in box 0.")
    expect(oldest).to_be_hidden()
    page.get_by_text("60 outdated statements").click()
    expect(oldest).to_be_visible()


def test_the_next_question_follows_the_one_whose_evidence_is_on_show(visit, report):
    page = visit(f"{report}#game=long&question=q44")
    for button, shown in (
        ("Evidence", "Step 220 of 1199"),
        ("Previous step", "Question q43"),
        ("Next question", "Question q44"),
        ("Evidence", "Step 220 of 1199"),
        ("Next question", "Question q45"),
        ("Previous question", "Question q44"),
    ):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#link")).to_have_text(shown)


def test_a_verdict_opens_on_the_side_of_its_agent(visit, report):
    page = visit(f"{report}#game=long&left=baseline")
    page.locator("#below tr", has_text="langmem").get_by_text("unknown").click()
    expect(page.locator(f"#right {OPEN}")).to_have_text("At 128 tokens: unknown")
    expect(page.locator("#left select")).to_have_value("baseline")
    expect(page.locator("#right select")).to_have_value("langmem")
    page.select_option("#left select", "langmem")
    expect(page.locator("#right select")).to_have_value("baseline")


def test_what_was_opened_by_hand_outlives_a_reload(page):
    open_game(page, "long", "langmem")
    page.locator("#left").get_by_text("At 128 tokens").click()
    page.locator("#right").get_by_text("Query").click()
    before = page.locator("#stage").inner_text()
    page.reload()
    expect(page.locator(f"#left {OPEN}")).to_have_text("At 128 tokens: unknown")
    assert page.locator("#stage").inner_text() == before


def test_the_list_and_the_buttons_share_one_position(visit, report):
    page = visit(f"{report}#list=questions&agent=langmem&verdict=recalled&section=traces")
    marked = page.locator("#episodes [aria-current]")
    page.locator("#episodes a", has_text="Where is parcel 2?").click()
    page.get_by_role("button", name="Next question").click()
    expect(marked).to_have_count(0)
    page.get_by_role("button", name="Next question").click()
    expect(marked).to_contain_text("Where is parcel 4?")
    for key, parcel in (("j", 6), ("d", 7), ("j", 8), ("e", 8), ("k", 6)):
        page.keyboard.press(key)
        expect(page.locator("#about")).to_contain_text(f"Where is parcel {parcel}?")
    expect(marked).to_contain_text("Where is parcel 6?")


def test_a_long_list_shows_the_rows_around_the_position(visit, report):
    page = visit(f"{report}#list=questions&find=long&game=long&left=langmem&question=q200&at=128")
    expect(page.locator("#episodes [aria-current]")).to_contain_text("Where is parcel 200?")
    page.get_by_text("Earlier rows").click()
    expect(page.locator("#episodes a").last).to_have_attribute("aria-current", "true")


def test_a_searched_word_is_marked_and_in_view_in_steps_writes_and_questions(visit, report):
    page = visit(f"{report}#game=moves")
    for word, place, hit in (
        ("quinces", "Step 62 of 62", "#left .hit"),
        ("ZEBRA", "Question q1", "#about .hit"),
        ("ZEBRA", "Step 8 of 62", "#left .hit"),
    ):
        page.fill("#search", word)
        page.keyboard.press("Enter")
        expect(page.locator("#link")).to_have_text(place)
        expect(page.locator(hit)).to_have_text(word.lower())
        expect(page.locator(hit)).to_be_in_viewport()
    expect(page.locator("#left")).to_contain_text("Memory write")
    expect(page.locator("#found")).to_have_text("1 of 2 found")


def test_back_leads_from_any_number_of_steps_to_the_list(page):
    number(page, "list=questions", "agent=langmem", "ability=where").click()
    expect(page.locator("#link")).to_have_text("Question q0")
    the_list = page.url
    for _ in range(60):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#link")).to_have_text("Question q10")
    page.locator("#slider").fill("900")
    expect(page).to_have_url(re.compile("step=750"))
    page.go_back()
    expect(page).to_have_url(the_list)
    expect(page.locator("#link")).to_have_text("Question q0")
    expect(page.locator("#filters")).to_be_in_viewport()


def test_a_long_history_is_searched_by_keyboard_alone(page):
    open_game(page, "long", "langmem")
    page.keyboard.press("/")
    page.keyboard.type("RINGS 239 and")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_have_text("1 of 4 found")
    expect(page.locator("#left .step")).to_contain_text("A bell rings 239 and 0 times.")


def test_dark_mode_has_light_text_on_a_dark_page(page):
    page.emulate_media(color_scheme="dark")
    style = "(name) => getComputedStyle(document.body)[name].match(/\\d+/g).map(Number)"
    assert max(page.evaluate(style, "backgroundColor")[:3]) < 60
    assert min(page.evaluate(style, "color")[:3]) > 180


def test_a_lost_question_is_one_click_from_both_runs_evidence(visit, tmp_path):
    def run(name, verdicts):
        return write_run(
            tmp_path / name,
            [history(MARKUP, "h0", {128: "y", 512: "y"}), history(MARKUP, "h1", verdicts)],
        )

    old, new = run("old", {128: "nnn", 512: "nyy"}), run("new", {128: "ynn", 512: "yyn"})
    page = visit(write_report(load(old, new)).as_uri())
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#changes h3")).to_contain_text(f"from {MARKUP} [old] to {MARKUP} [new]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#changes .lost-list").get_by_text("Where is parcel 2?").click()
    expect(page.locator("#left .passage").get_by_text("step 4")).to_be_in_viewport()
    expect(page.locator(f"#left {OPEN}")).to_have_text("At 512 tokens: recalled")
    expect(page.locator("#left mark")).to_contain_text("parcel 2 lies in the red")
    expect(page.locator("#right select")).to_have_value(f"{MARKUP} [new]")
    expect(page.locator(f"#right {OPEN} .verdict")).to_have_text("not recalled")
    page.locator("#changes .gained-list").get_by_role("link", name="gained").first.click()
    expect(page.locator(f"#right {OPEN}")).to_have_text("At 128 tokens: recalled")


@pytest.fixture(scope="module")
def full(full_report):
    return twagents.load(full_report.parent)


def test_an_errand_shows_its_cause_its_choices_what_was_recalled_and_its_path(
    visit, full_report, full
):
    rows = full.errands.query("mode == 'guided' and agent == 'baseline' and not done")
    errand = rows.iloc[-1]
    link = f"game={errand.game}&mode=guided&left=baseline&right=oracle_memory"
    page = visit(f"{full_report.as_uri()}#{link}&question={errand.errand}.1")
    left, right = page.locator("#left"), page.locator("#right")
    expect(page.locator("#about")).to_contain_text(errand.goal)
    expect(page.locator(f"{OPEN} .verdict")).to_have_text(["failed", "done"])
    expect(left.locator(".cause")).to_contain_text(CAUSES[errand.cause])
    expect(left.locator(".choice .verdict")).to_have_text(["wrong", "not recalled", "missing"])
    expect(right.locator(".choice .verdict")).to_have_text(["correct", "recalled", "found"])
    expect(right.locator(".choice .item.evidence")).to_be_visible()
    expect(left.locator(".move")).to_have_count(int(errand.steps))
    expect(right.locator(".move")).to_have_count(int(errand.shortest))
    # After its first failure, baseline's steps have other numbers than the oracle's.
    page.keyboard.press("e")
    expect(page.locator("#link")).to_contain_text("Step")
    expect(left.locator(".item.evidence")).to_be_visible()


def test_a_count_of_errands_lists_those_errands(visit, full_report, full):
    page = visit(f"{full_report.as_uri()}#list=questions&agent=baseline&verdict=failed")
    failed = full.errands.query("agent == 'baseline' and not done")
    expect(page.locator("#episodes a")).to_have_count(len(failed))


def test_a_gained_errand_opens_with_both_agents(visit, full_report, tmp_path):
    both = [*traces(full_report.parent, "baseline"), *traces(full_report.parent, "oracle_memory")]
    guided = [each for each in both if (each.start.suite, each.start.mode) == ("errands", "guided")]
    page = visit(write_report(load(write_run(tmp_path, guided))).as_uri())
    page.locator("#changes .gained-list a").first.click()
    expect(page.locator("#link")).to_contain_text("Errand")
    expect(page.locator(f"{OPEN} .verdict")).to_have_text(["failed", "done"])


@pytest.mark.parametrize(
    ("filters", "says"),
    [
        ("outcome=crashed", r"KeyError: 'pear'"),
        ("outcome=error", r"500"),
        ("suite=cooking", r"Model call, acting: \d+ tokens in, \d+ out, \$0\.0"),
        ("suite=errands+(free)&agent=oracle_memory", r"failed.*What it recalled and sent next"),
        ("list=questions&find=buy&verdict=correct", r"recalledcorrect.*She bought a"),
    ],
)
def test_crashes_errors_dollars_free_play_and_a_judges_grades_are_shown(
    visit, full_report, filters, says
):
    page = visit(f"{full_report.as_uri()}#{filters}")
    expect(page.locator("#left")).to_contain_text(re.compile(says, re.S))


def test_every_episode_of_a_report_with_everything_opens_on_a_phone(visit, full_report, full):
    page = visit(f"{full_report.as_uri()}#section=traces")
    page.set_viewport_size(PHONE)
    page.locator("#episodes a").first.click()
    expect(page.locator("#episodes a")).to_have_count(len(full.episodes))
    for row in page.locator("#episodes a").all():
        expect(row).to_have_attribute("aria-current", "true")
        assert page.evaluate("document.getElementById('traces').scrollWidth <= innerWidth - 20")
        for key in "edj":
            page.keyboard.press(key)
