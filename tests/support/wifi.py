"""A simulated board that has lost its network, and a phone on its access point."""

import http.client
from urllib.parse import urlencode, urlsplit

OPENED = "to choose a network, join"


def lose_network(sim):
    """Let the five minutes pass, and return the phone."""
    opened = sim.console().count(OPENED)
    lost = sim.console().count("connection lost")
    sim.control("wifi down")
    sim.wait_for("connection lost", lost + 1)
    sim.control("skip 7m 20s")
    sim.wait_for(OPENED, opened + 1)
    return Phone(sim)


class Phone:
    def __init__(self, sim):
        self.access_point = sim.last("access_point", on=True)
        self.url = self.access_point["url"]
        self.address = "127.0.0.1", urlsplit(self.url).port

    def request(self, method="GET", path="/", body=None, **headers):
        connection = http.client.HTTPConnection(*self.address, timeout=30)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response
        finally:
            connection.close()

    def page(self):
        return self.request().text

    def submit(self, name, password):
        form = urlencode({"other": name, "password": password})
        assert self.request("POST", "/", form).status == 303
