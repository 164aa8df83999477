"""Declares the screen's and the speaker's tools.

Dropped after start-up, with its strings. A handler defined here would keep it all alive.
"""

from chipmcp import Array, Int, Object, Server, Str
from firmware import builtin, forward, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.core.declaration import Argument
    from chipmcp.hints import Deferred


def install(server: Server) -> None:
    _add_setters(server)
    if "speaker" in builtin.hardware:
        _add_tone(server)
    system.cleanups.append((forward(builtin, "state_file", "chore"),))


def _add_setters(server: Server) -> None:
    update = (builtin, "settings", "update")

    def add(
        name: str,
        title: str,
        description: str,
        argument: "Argument",
        handler: "Deferred" = update,
        task: bool = False,
    ) -> None:
        server.tool(
            description,
            argument,
            name="self." + name,
            title=title,
            destructive=False,
            idempotent=True,
            task=task,
        )(handler)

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
        (builtin, "settings", "set_hsv"),
    )
    channels = [Int(name, min=0, max=255, default=None) for name in ("red", "green", "blue")]
    add(
        "screen.set_rgb",
        "Set colour by RGB",
        "Set the light's colour. Missing channels keep their value.",
        Object("RGB", "Channels", *channels),
        (builtin, "settings", "set_rgb"),
    )


def _add_tone(server: Server) -> None:
    system.cleanups.append((builtin.speaker.silence,))
    server.tool(
        "Play a tone at the current volume.",
        Int("frequency", "Hz", min=100, max=10000, default=880),
        Int("milliseconds", "How long", min=10, max=5000, default=300),
        name="self.audio_speaker.play_tone",
        title="Play a tone",
        destructive=False,
    )(builtin.speaker.play_tone)
