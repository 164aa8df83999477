"""Tokens, and going easy on the board."""

import pytest
from playwright.sync_api import expect

from support.panel import expect_link, press, run, unfold
from support.sim import simulator

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("one-stream"), "[limits]\nstreams = 1") as sim:
        yield sim


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    options = ["--read-token=look"]
    with simulator(tmp_path_factory.mktemp("locked"), token="s3cret", options=options) as sim:
        yield sim


def unlock(page, token):
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    page.keyboard.type(token)
    page.keyboard.press("Enter")


def expect_to_follow(page, wire, volume):
    wire.call("self.audio_speaker.set_volume", volume=volume)
    expect(page.locator("#face")).to_contain_text(f"volume {volume}")


def take_stream(sim):
    def attempt():
        stream = sim.wire().stream()
        return stream.is_stream and stream

    return sim.until(attempt)


def test_the_token_is_asked_for_once_and_lock_locks_every_tab(locked, open_panel):
    page = open_panel(locked, "Locked")
    expect(page.locator("#refused")).to_be_hidden()
    unlock(page, "wrong")
    expect(page.locator("#refused")).to_be_visible()
    unlock(page, " s3cret ")
    expect_link(page, "Live")
    assert page.evaluate("localStorage.length") == 0
    page.reload()
    expect_link(page, "Live")
    assert page.url == f"http://127.0.0.1:{locked.port}/"

    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    unlock(second_tab, "s3cret")
    expect_link(second_tab, "Live")
    press(page, "Lock")
    for tab in page, second_tab:
        expect_link(tab, "Locked")
        expect(tab.locator("main")).to_be_hidden()
        assert "s3cret" not in tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
    second_tab.close()
    page.reload()
    page.get_by_label("Remember").check()
    page.get_by_label("Token", exact=True).focus()
    unlock(page, "s3cret")
    expect_link(page, "Live")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect_link(other_tab, "Live")


def test_a_read_only_token_watches_and_changes_nothing(locked, open_panel):
    page = open_panel(locked, "Locked")
    unlock(page, "look")
    dark = page.locator("#screen").get_by_role("button", name="Dark")
    expect(page.locator("#read-only")).to_be_visible()
    expect(dark).to_have_count(0)
    expect_to_follow(page, locked.wire(token="s3cret"), 20)
    expect(page.locator("#face")).to_have_class("light")
    expect(run(unfold(page, "Device status"))).to_contain_text("Volume20")

    press(page, "Lock")
    unlock(page, "s3cret")
    dark.click()
    expect(page.locator("#face")).to_have_class("dark")
    expect(page.locator("#read-only")).to_be_hidden()


def test_it_polls_until_a_stream_is_free(sim, open_panel):
    stream = take_stream(sim)
    page = open_panel(sim, "Polling")
    expect_to_follow(page, sim.wire(), 12)
    stream.close()
    expect_link(page, "Live")


def test_a_hidden_tab_lets_go_of_its_stream_and_catches_up(sim, open_panel):
    # Headless Chromium hides no tab, so the test says what the browser would.
    set_hidden = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page = open_panel(sim)
    assert not sim.wire().stream().is_stream
    page.evaluate(set_hidden, True)
    take_stream(sim).close()
    sim.wire().call("self.audio_speaker.set_volume", volume=13)
    page.wait_for_timeout(500)
    page.sent.clear()
    page.wait_for_timeout(4500)
    assert not page.sent
    page.evaluate(set_hidden, False)
    expect(page.locator("#face")).to_contain_text("volume 13")
    expect_link(page, "Live")


def test_requests_go_one_at_a_time(sim, open_panel):
    page = open_panel(sim)
    page.add_init_script("""
        const original = fetch;
        let waiting = window.most = 0;
        window.fetch = (...request) => {
            most = Math.max(most, ++waiting);
            return original(...request).finally(() => waiting--);
        };
    """)
    page.reload()
    expect_link(page, "Live")
    page.evaluate("document.querySelectorAll('#screen button').forEach(each => each.click())")
    for volume in range(20):
        sim.wire().call("self.audio_speaker.set_volume", volume=volume)
    expect(page.locator("#face")).to_contain_text("volume 19")
    expect(page.locator("#face")).to_have_class("dark")
    assert page.evaluate("most") == 1


def test_a_slow_start_opens_one_stream_after_the_page_is_built(sim, open_panel):
    page = open_panel(sim)
    page.add_init_script("""
        const original = fetch;
        const delay = () => new Promise(resolve => setTimeout(resolve, 400));
        window.fetch = (...request) => delay().then(() => original(...request));
    """)
    page.sent.clear()
    page.reload()
    expect_link(page, "Live")
    assert page.locator("#screen").is_visible()
    assert [message["method"] for message in page.sent].count("subscriptions/listen") == 1
