"""Controls that are built from schemas, and questions to the person."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.sim import simulator

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    app = Path(__file__).with_name("app_with_forms.py").read_text()
    folder = tmp_path_factory.mktemp("forms")
    with simulator(folder, "builtin_tools = false", app, heap="256k") as sim:
        yield sim


@pytest.fixture
def page(sim, open_panel):
    return open_panel(sim)


def unfold(page, title):
    page.locator("summary", has_text=title).press("Enter")
    return page.get_by_role("form", name=title)


def run(form):
    form.get_by_role("button", name="Run").press("Enter")
    return form.locator(".outcome")


def test_each_kind_of_argument_arrives_as_typed(page):
    form = unfold(page, "Echo")
    form.get_by_label("Note").fill(" Grüße 🌱")
    form.get_by_role("slider", name="Level").fill("7")
    form.get_by_label("Count").fill("9007199254740993")
    form.get_by_role("button", name="No").click()
    form.get_by_label("Room").select_option("d")
    form.get_by_label("Path").fill("[1, 2")
    form.get_by_label("X", exact=True).fill("0")
    expect(run(form)).to_contain_text("path must be")

    form.get_by_label("Path").fill("[1, 2]")
    outcome = run(form)
    expect(outcome).to_have_class("outcome")
    assert json.loads(outcome.inner_text()) == {
        "note": " Grüße 🌱",
        "level": 7,
        "count": 9007199254740993,
        "ratio": 0.5,
        "loud": False,
        "room": "d",
        "path": [1, 2],
        "place": {"x": 0, "y": None},
        "extra": None,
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


def test_questions_are_put_to_the_person(page):
    outcome = run(unfold(page, "Interview"))
    page.get_by_role("dialog", name="Who are you?").get_by_label("Name").fill("Ada")
    page.keyboard.press("Enter")
    page.get_by_role("dialog", name="<b>bold</b>").get_by_role("button", name="Yes").click()
    expect(outcome).to_contain_text("Ada")
    assert json.loads(outcome.inner_text()) == [
        {"action": "accept", "content": {"name": "Ada", "age": None}},
        {"action": "accept", "content": {"sure": True}},
    ]


def test_a_task_is_followed_through_its_question(page):
    outcome = run(unfold(page, "Errand"))
    expect(page.get_by_role("dialog", name="Carry on?")).to_be_visible()
    page.keyboard.press("Escape")
    expect(outcome).to_have_text("cancel")


def test_a_slow_call_shows_progress_and_can_be_cancelled(sim, page):
    outcome = run(unfold(page, "Slow"))
    expect(page.locator("#running")).to_contain_text("Slow is running… 1 of 4")
    page.get_by_role("button", name="Cancel").click()
    expect(outcome).to_have_text("Cancelled.")
    sim.wait_for("slow has stopped")
    expect(page.locator("#running")).to_be_hidden()


def test_an_image_is_shown(page):
    expect(run(unfold(page, "Photo")).get_by_role("img")).to_have_js_property("naturalWidth", 7)


def test_a_new_tool_appears_and_typed_text_is_kept(sim, page):
    note = unfold(page, "Echo").get_by_label("Note")
    note.fill("half a thought")
    sim.wire().call("grow")
    expect(page.locator("summary", has_text="Sprout")).to_be_visible()
    expect(note).to_have_value("half a thought")
