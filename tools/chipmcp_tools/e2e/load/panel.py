"""Does to the board what the control panel does in a browser, with nobody pressing anything."""

import gzip
import json

from chipmcp_tools.client import Client, Json, Listener, expect, message_of, require
from chipmcp_tools.client.conversations import ACKNOWLEDGED, UPDATED
from chipmcp_tools.e2e.device import LOG, SENSORS, STATUS, SYSTEM
from chipmcp_tools.e2e.health import Health

ALERTS = "device://alerts"
ALL_PARTS = SENSORS.format(id="_all")
CHIP = SENSORS.format(id="temperature")
READINGS, HISTORY, ROUTINES = "self_get_readings", "self_get_history", "self_routines_list"


class Panel:
    def __init__(self, client: Client, health: Health) -> None:
        self.client, self._health = client.modern(elicitation={"form": {}}), health
        self.has_page = True
        self._tools: set[str] = set()
        self._news: Listener | None = None

    def open(self) -> None:
        """Load the page, or load it again."""
        self.close()
        self._fetch_page()
        self._tools = {tool["name"] for tool in self.client.listing("tools/list", "tools")}
        require(self._tools, "the panel was given no tools")
        self._listen()
        self.poll()
        for part in self._query(READINGS, fresh=False):
            self._query(HISTORY, part=part, hours=24, field="value")

    def poll(self) -> None:
        """Read all that the page reads from time to time, but for its plots."""
        self._health.observe(self.client.read_json(SYSTEM))
        self._query(READINGS, fresh=False)
        self._query(ROUTINES)
        for uri in STATUS, LOG, CHIP, *([ALERTS] if READINGS in self._tools else []):
            self.client.read_json(uri)

    def follow_news(self) -> None:
        """Read again whatever the stream says has changed."""
        messages = map(message_of, self._news.during(0) if self._news else ())
        changed = {each["params"]["uri"] for each in messages if each.get("method") == UPDATED}
        for uri in sorted(changed):
            if uri == ALL_PARTS:
                self._query(READINGS, fresh=False)
            else:
                self.client.read_json(uri)

    def close(self) -> None:
        if self._news:
            self._news.close()
        self._news = None
        self.client.close()

    def _listen(self) -> None:
        """A board that has no stream to spare says so, and the page then only polls."""
        topics = [STATUS, LOG, ALL_PARTS] if READINGS in self._tools else [STATUS, LOG]
        wanted = {"resourceSubscriptions": topics, "toolsListChanged": True}
        stream = self.client.request("subscriptions/listen", notifications=wanted)
        if stream.status != 503:
            self._news = Listener(stream, self.client.address.patience)
            self._news.gather(ACKNOWLEDGED)

    def _fetch_page(self) -> None:
        browser = dict.fromkeys(self.client.headers) | {"Accept-Encoding": "gzip"}
        page = self.client.http("GET", headers=browser | {"Accept": "text/html"}, path="/")
        self.has_page = page.status not in (401, 404)
        if self.has_page:
            expect("the status of the panel's page", page.status, 200)
            require(b"</html>" in gzip.decompress(page.body), "the panel's page is cut short")

    def _query(self, tool: str, **arguments: object) -> Json:
        """A failed part is in a good result. A board too busy to give one is a failure."""
        return json.loads(self.client.text(tool, **arguments)) if tool in self._tools else {}
