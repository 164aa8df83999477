"""The Wi-Fi set-up page, in a browser the size of a phone's."""

import shlex

import pytest
from playwright.sync_api import expect

from support.sim import simulator
from support.wifi import lose_network

pytestmark = pytest.mark.browser

ODD_NAME = '<img src=x> "Café" &amp; ☕'
PASSWORD = "a&b=c+d%e ü"


@pytest.mark.parametrize("way", ["picked", "typed"])
def test_a_network_is_set_up_after_two_mistakes(browser, tmp_path, way):
    before = [f"wifi add {shlex.join([ODD_NAME, PASSWORD])}", f"wifi add {'W' * 32}"]
    with (
        simulator(tmp_path, 'name = "shed"', before=before) as sim,
        browser.new_context(viewport={"width": 320, "height": 640}, is_mobile=True) as context,
    ):
        phone, page, asked = lose_network(sim), context.new_page(), set()
        page.on("request", lambda request: asked.add(request.url))

        def join(password):
            if way == "picked":
                page.get_by_label(ODD_NAME).check()
            else:
                page.get_by_label("Or type its name").fill(ODD_NAME)
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Join").click()

        page.goto(phone.url)
        expect(page.get_by_role("heading")).to_have_text("Wi-Fi for shed")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        status = page.get_by_role("status")
        join("short")
        expect(status).to_contain_text("A password has 8 to 64 characters")
        join("not this one")
        expect(status).to_contain_text(f'Could not join "{ODD_NAME}": wrong password')
        join(PASSWORD)
        sim.wait_ready()
        assert sim.last("wifi", state="connected")["ssid"] == ODD_NAME
        assert sim.last("access_point")["on"] is False
        assert asked == {phone.url}
