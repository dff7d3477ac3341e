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
from playwright.sync_api import expect

import twagents
from twagents.analysis import load, write_report
from twagents.trace.events import ToolUse

pytestmark = pytest.mark.extra("browser")

MARKUP = '</script><img src="x.png" onerror="alert(1)"><script>alert(2)</script><!--'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    search = ToolUse(name="search_memory", arguments='{"query": "key"}', result="Found two.")
    marked_up = {"shown": (MARKUP, CUE, QUESTION), "goal": MARKUP, "recalled": [MARKUP]}
    traces = [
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
    ]
    return write_report(load(write_run(tmp_path_factory.mktemp("run"), traces))).as_uri()


@pytest.fixture
def page(browser, report):
    """The open report. Fails the test on any console message, dialog or request."""
    page, troubles = browser.new_page(), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda at: at.url.startswith((report, "data:")) or troubles.append(at.url))
    page.goto(report)
    expect(page.locator("#game")).not_to_be_empty()
    yield page
    page.close()
    assert troubles == []


def open_game(page, game, agent):
    page.fill("#filter-find", game)
    page.select_option("#filter-agent", agent)
    page.locator("#episodes a").click()
    expect(page.locator("#game")).to_have_text(game)


def test_filters_narrow_the_episodes(page):
    rows = page.locator("#episodes a")
    expect(rows).to_have_count(9)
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
    page.locator("#game").click()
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
    expect(page.locator("#costs td").get_by_text(MARKUP).first).to_be_visible()
    page.locator("#slider").fill("0")
    expect(page.locator("#left .item .text")).to_have_text(MARKUP)
    expect(page.locator('img[src="x.png"]')).to_have_count(0)


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_history_opens_at_its_questions_with_their_verdicts(page):
    open_game(page, "long", "langmem")
    left, about = page.locator("#left .step"), page.locator("#about")
    expect(left).to_contain_text("120 of 240 recalled at 512 tokens")
    expect(about).to_contain_text("Where is parcel 0?")
    expect(left.locator(".budget > summary")).to_have_text(
        ["At 128 tokens: unknown", "At 512 tokens: recalled"]
    )
    expect(left.locator(".evidence mark")).to_contain_text("parcel 0 lies in the red chest")
    page.keyboard.press("d")
    expect(about).to_contain_text("Where is parcel 1?")
    expect(left.locator(".verdict")).to_have_text(["not recalled", "not recalled"])
    page.keyboard.press("e")
    expect(left).to_contain_text("Step 5: observation")


def test_back_returns_to_the_view_before(page):
    open_game(page, "g1", "langmem")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    page.go_back()
    expect(page.locator("#link")).to_have_text("Step 2 of 4")
    expect(page.locator("#game")).to_have_text("g1")


def test_the_view_outlives_a_visit_to_another_section(page):
    open_game(page, "g1", "langmem")
    for section in ("Costs", "Traces"):
        page.locator("nav").get_by_text(section).click()
    page.reload()
    expect(page.locator("#game")).to_have_text("g1")
    expect(page.locator("#traces h2")).to_be_in_viewport()


def test_a_link_to_a_game_that_is_not_held_says_so(page, report):
    page.goto(f"{report}#game=g9&left=langmem")
    expect(page.locator("#absent")).to_contain_text("does not hold langmem on g9")
    expect(page.locator("#stage")).to_be_hidden()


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
    page.locator("#episodes a").click()
    expect(page.locator("#left select")).to_be_in_viewport()


def test_evidence_and_outdated_statements_have_a_key_each(page):
    open_game(page, "moved", "baseline")
    for key, text in (("e", CUE), ("o", OLD), ("e", CUE)):
        page.keyboard.press(key)
        expect(page.locator("#left mark")).to_have_text(text)


def test_a_number_leads_to_its_questions_and_a_question_to_its_evidence(page):
    page.locator("article.wide td.number a").first.click()
    expect(page.locator("#matches")).to_contain_text("480 of")
    expect(page.locator("#traces h2")).to_be_in_viewport()
    page.select_option("#filter-verdict", "recalled")
    expect(page.locator("#matches")).to_contain_text("120 of")
    page.locator("#episodes a", has_text="Where is parcel 6?").click()
    expect(page.locator("#left .budget[open] > summary")).to_have_text("At 512 tokens: recalled")
    page.locator("#about").get_by_text("Evidence, step 30").click()
    expect(page.locator("#left mark")).to_have_text("Ana says that parcel 6 lies in the red chest.")


def test_a_count_of_causes_leads_to_its_questions(page):
    page.locator("#failures summary").click()
    page.locator("#failures tr", has_text="where").get_by_text("240", exact=True).click()
    expect(page.locator("#matches")).to_contain_text("240 of")
    expect(page.locator("#filter-cause")).to_have_value("not_recalled")
    expect(page.locator("#episodes a").first).to_contain_text("Where is parcel 1?")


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


@pytest.mark.report
def test_an_errand_shows_its_choice_what_was_recalled_and_its_path(browser, tmp_path):
    games = [{"suite": "errands", "tokens": 12_000}]
    settings = {"model": "none", "agents": ["oracle_memory"], "games": games}
    first, *others = twagents.run(settings, out=tmp_path, quiet=True).errands.itertuples()
    page, count = browser.new_page(), 1 + len(others)
    page.goto(f"{(tmp_path / 'report.html').as_uri()}#game={first.game}&question={first.errand}.1")
    shown = page.locator("#left .step")
    expect(shown).to_contain_text(f"{count} of {count} errands done")
    expect(shown).to_contain_text("Chose")
    expect(shown.locator(".evidence").first).to_be_visible()
    while "is done" not in shown.inner_text() and page.locator("#forward").is_enabled():
        place = page.locator("#link").inner_text()
        page.click("#forward")
        expect(page.locator("#link")).not_to_have_text(place)
    expect(shown).to_contain_text(f"Errand {first.errand} is done")
    expect(shown).to_contain_text(first.goal)
    page.close()


def test_a_lost_question_is_one_click_from_both_runs_evidence(browser, tmp_path):
    def run(name, verdicts):
        return write_run(
            tmp_path / name,
            [history(MARKUP, "h0", {128: "y", 512: "y"}), history(MARKUP, "h1", verdicts)],
        )

    old, new = run("old", {128: "nnn", 512: "nyy"}), run("new", {128: "ynn", 512: "yyn"})
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(write_report(load(old, new)).as_uri())
    expect(page.locator("#changes h3")).to_contain_text(f"from {MARKUP} [old] to {MARKUP} [new]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#changes .lost-list").get_by_text("Where is parcel 2?").click()
    expect(page.locator("#about").get_by_text("Evidence, step 4")).to_be_in_viewport()
    expect(page.locator("#left .budget[open] > summary")).to_have_text("At 512 tokens: recalled")
    expect(page.locator("#left .budget[open] mark")).to_contain_text("parcel 2 lies in the red")
    expect(page.locator("#right select")).to_have_value(f"{MARKUP} [new]")
    expect(page.locator("#right .budget[open] .verdict")).to_have_text("not recalled")
    page.locator("#changes .gained-list").get_by_role("link", name="gained").first.click()
    expect(page.locator("#right .budget[open] > summary")).to_have_text("At 128 tokens: recalled")
    page.close()


@pytest.mark.report
def test_a_gained_errand_opens_at_the_choice_that_was_missed(browser, tmp_path):
    games = [{"suite": "errands", "tokens": 12_000}]
    settings = {"model": "none", "agents": ["baseline", "oracle_memory"], "games": games}
    results = twagents.run(settings, out=tmp_path, quiet=True)
    done = results.errands.groupby("agent").done.sum()
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    links = page.locator("#changes .gained-list td:nth-child(3) a")
    expect(links).to_have_count(int(done["oracle_memory"] - done["baseline"]))
    for link, errand in zip(links.all(), results.changes().itertuples(), strict=True):
        link.click()
        expect(page.locator("#link")).to_contain_text(f"Question {errand.item}.")
        expect(page.locator("#left .verdict")).to_have_text("not recalled")
        # After its first failure, baseline's steps have other numbers than the oracle's.
        expect(page.locator("#right .item").first).to_have_class("item evidence")
    page.close()


def test_a_report_with_everything_opens_without_a_fault(browser, full_report):
    rows = twagents.load(full_report.parent).episodes
    assert {"crashed", "error", "finished", "out_of_steps"} <= set(rows.status)
    page = browser.new_page()
    page.goto(full_report.as_uri())
    expect(page.locator("#episodes a")).to_have_count(len(rows))
    page.close()
