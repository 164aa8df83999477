"""Short ways to ask the firmware about itself."""

import json

VOLUME = "self.audio_speaker.set_volume"
BRIGHTNESS = "self.screen.set_brightness"
THEME = "self.screen.set_theme"
HSV = "self.screen.set_hsv"
RGB = "self.screen.set_rgb"
STATUS = "self.get_device_status"


def read_json(wire, uri):
    return json.loads(wire.read(uri)["text"])


def settings(wire):
    return read_json(wire, "device://status")


def tool_names(wire):
    return [tool["name"] for tool in wire.result("tools/list")["tools"]]
