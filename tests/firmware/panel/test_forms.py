"""Controls that are built from schemas, and questions to the person."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.panel import calls, expect_link, link_to, press, run, unfold
from support.sim import simulator

pytestmark = pytest.mark.browser

DOUBLE_CLICK_MS = 700


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    app = Path(__file__).with_name("app_with_forms.py").read_text()
    folder = tmp_path_factory.mktemp("forms")
    with simulator(folder, "builtin_tools = false", app, heap="256k") as sim:
        yield sim


@pytest.fixture
def page(sim, open_panel):
    return open_panel(sim)


def shown(outcome):
    """A result's names and values."""
    expect(outcome.locator("time")).to_be_visible()
    names = outcome.locator("dt:has(+ dd:not(:has(dl)))")
    return dict(zip(names.all_inner_texts(), outcome.locator("dd:not(:has(dl))").all_inner_texts()))


def test_each_kind_of_argument_arrives_as_typed(page):
    form = unfold(page, "Echo")
    form.get_by_label("Note").fill(" Grüße 🌱")
    form.get_by_role("slider", name="Level").fill("7")
    form.get_by_label("Count").fill("9007199254740993")
    form.get_by_role("button", name="No").click()
    form.get_by_label("Room").select_option("d")
    form.get_by_label("Path").fill("[1, 2")
    form.get_by_label("X", exact=True).fill("0")
    expect(run(form)).to_contain_text("Path must be")

    form.get_by_label("Path").fill("[1, 2]")
    page.wait_for_timeout(DOUBLE_CLICK_MS)
    assert shown(run(form)) == {
        "Note": " Grüße 🌱",
        "Level": "7",
        "Count": "9007199254740993",
        "Ratio": "0.5",
        "Loud": "no",
        "Room": "d",
        "Path": "1, 2",
        "X": "0",
        "Y": "none",
        "Extra": "none",
    }


def test_markup_stays_text(sim, page):
    form = unfold(page, "<b>bold</b>")
    form.get_by_role("button", name="<b>bold</b>").click()
    expect(run(form)).to_contain_text("<b>bold</b>")
    wire = sim.wire().modern()
    wire.meta["io.modelcontextprotocol/clientInfo"]["name"] = "<img src=x>"
    wire.call("markup", pick="no")
    expect(page.locator("#log")).to_contain_text("<img src=x>")
    expect(page.locator("img, #tools b")).to_have_count(0)


def test_the_policy_forbids_requests_to_other_origins(sim, page):
    blocked = page.evaluate(
        """url => new Promise(resolve => {
            document.onsecuritypolicyviolation = event => resolve(event.effectiveDirective);
            fetch(url).catch(() => {}).then(() => setTimeout(resolve, 1000));
        })""",
        f"http://localhost:{sim.port}/",
    )
    assert blocked == "connect-src"


@pytest.mark.parametrize(("button", "answer"), [("Yes", "yes"), ("No", "no")])
def test_a_lone_flag_is_shown_and_can_be_answered_either_way(page, button, answer):
    outcome = run(unfold(page, "Interview"))
    page.get_by_role("dialog", name="Who are you?").get_by_label("Name").fill("Ada")
    page.keyboard.press("Enter")
    question = page.get_by_role("dialog", name="<b>bold</b>")
    expect(question).to_contain_text("Keep my name")
    press(question, button)
    assert shown(outcome) == {"Name": "Ada", "Age": "none", "Sure": answer}


def test_a_refused_answer_comes_back_as_it_was_typed(page):
    run(unfold(page, "Interview"))
    question = page.get_by_role("dialog", name="Who are you?")
    question.get_by_label("Name").fill("Ada")
    question.get_by_label("Age").fill("1e30")
    press(question, "Send")
    expect(question).to_contain_text("did not accept")
    expect(question.get_by_label("Name")).to_have_value("Ada")
    page.keyboard.press("Escape")


def test_a_task_is_followed_through_its_question(page):
    outcome = run(unfold(page, "Errand"))
    expect(page.get_by_role("dialog", name="Carry on?")).to_be_visible()
    page.keyboard.press("Escape")
    expect(outcome).to_contain_text("cancel")


def test_a_slow_call_shows_progress_and_can_be_cancelled(sim, page):
    outcome = run(unfold(page, "Slow"))
    expect(page.locator("#running")).to_contain_text("Slow is running… 1 of 4")
    sim.wire().call("count")
    expect(page.locator("#log li").first).to_contain_text("Count")  # the page is not held up
    press(page, "Cancel")
    expect(outcome).to_contain_text("It was stopped")
    sim.wait_for("slow has stopped")
    expect(page.locator("#running")).to_be_hidden()


def test_cancelling_a_call_that_has_run_says_so(sim, open_panel):
    with link_to(sim) as link:
        page = open_panel(link)
        before = sim.console().count("counted")
        form = unfold(page, "Count")
        page.route("**/mcp", lambda route: hold_the_reply(route, link))
        outcome = run(form)
        expect(page.locator("#running")).to_be_visible()
        sim.wait_for("counted", before + 1)
        link.delay = 0
        press(page, "Cancel")
        expect(outcome).to_have_text("It was too late to cancel: the call had already run.")
        expect_link(page, "Live")


def hold_the_reply(route, link):
    link.delay = 20 * ('"name":"count"' in route.request.post_data)
    route.continue_()


def test_a_double_click_runs_a_tool_once(page):
    form = unfold(page, "Count")
    form.get_by_role("button", name="Run").dblclick(delay=60)
    expect(form.locator(".outcome")).to_contain_text("Done.")
    assert len(calls(page, "count")) == 1


def test_a_finished_call_fills_its_bar(page):
    run(unfold(page, "Steps"))
    page.wait_for_function("() => document.querySelector('progress')?.value === 1")
    expect(page.locator("#running")).to_be_hidden()


def test_a_crash_is_not_told_in_pythons_words(page):
    expect(run(unfold(page, "Crash"))).to_have_text(
        "The board's code failed. Its console has the details."
    )


def test_an_image_is_shown(page):
    expect(run(unfold(page, "Photo")).get_by_role("img")).to_have_js_property("naturalWidth", 7)


def test_a_new_tool_appears_and_typed_text_is_kept(sim, page):
    note = unfold(page, "Echo").get_by_label("Note")
    note.fill("half a thought")
    sim.wire().call("grow")
    expect(page.locator("summary", has_text="Sprout")).to_be_visible()
    expect(note).to_have_value("half a thought")
