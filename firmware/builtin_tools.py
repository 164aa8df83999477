"""Declares the screen's and the speaker's tools, and wires them to the pins and the saved state.

Dropped after start-up, with its strings. A handler defined here would keep it all alive.
"""

from chipmcp import Array, Int, Object, Server, Str
from firmware import say, supervisor, wiring
from firmware.device import CHANNELS, Device
from firmware.state_reader import read_state
from firmware.state_writer import StateWriter
from firmware.status import Status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install(server: Server, status: Status, pins: "dict[str, Any]") -> None:
    state, writable = read_state()
    status.device = device = Device(state)
    if writable:
        writer = StateWriter(state)
        device.listeners.append(writer.changed)
        supervisor.cleanups.append((writer.save,))
    device.listeners.append(status.publish)
    _add_setters(server, device)
    for name in wiring.NAMES:
        try:
            output = wiring.open_output(name, pins, state["volume"])
        except (OSError, RuntimeError, ValueError) as error:
            say("the %s cannot be set up: %r" % (name, error))
            output = None
        if not output:
            status.not_connected.append(name)
            continue
        show, hardware = output
        status.outputs.append((name, show, hardware))
        if name == "speaker":
            _add_tone(server, hardware)
    status.refresh_outputs()


def _add_setters(server: Server, device: Device) -> None:
    def add(name: str, title: str, description: str, argument: "Any", task: bool = False) -> None:
        server.tool(
            description,
            argument,
            name="self." + name,
            title=title,
            destructive=False,
            idempotent=True,
            task=task,
        )(getattr(device, name.split(".")[1]))

    add(
        "audio_speaker.set_volume",
        "Set volume",
        "Set the speaker's volume. 0 is silent.",
        Int("volume", "Percent", min=0, max=100),
    )
    add(
        "screen.set_brightness",
        "Set brightness",
        "Set the screen's brightness. 0 is off.",
        Int("brightness", "Percent", min=0, max=100),
    )
    add(
        "screen.set_theme",
        "Set theme",
        "Set the screen's theme.",
        Str("theme", "The theme", choices=("light", "dark")),
        task=True,
    )
    add(
        "screen.set_hsv",
        "Set colour by HSV",
        "Set the light's colour. Missing or null entries keep their value.",
        Array(
            "HSV",
            "[hue 0-360, saturation 0-100, value 0-100]",
            Int(min=0, max=360, default=None),
            max=3,
        ),
    )
    channels = [Int(name, min=0, max=255, default=None) for name in CHANNELS]
    add(
        "screen.set_rgb",
        "Set colour by RGB",
        "Set the light's colour. Missing channels keep their value.",
        Object("RGB", "Channels", *channels),
    )


def _add_tone(server: Server, speaker: "Any") -> None:
    supervisor.cleanups.append((speaker.silence,))
    server.tool(
        "Play a tone at the current volume.",
        Int("frequency", "Hz", min=100, max=10000, default=880),
        Int("milliseconds", "How long", min=10, max=5000, default=300),
        name="self.audio_speaker.play_tone",
        title="Play a tone",
        destructive=False,
    )(speaker.play_tone)
