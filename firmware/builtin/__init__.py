"""The screen and the speaker of Espressif's example. Their state is here; their code is paged."""

from chipmcp.base.memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from machine import PWM

    from . import colour, outputs, settings, speaker, ssd1306, state_file

__getattr__ = pager(__name__)

state: "dict[str, Any]" = {}  # the settings; empty when the built-in tools are left out
path: "str | None" = None  # where they are saved; None when that file must be left alone
draft = ""  # the path of what replaces that file
save_by = 0  # the uptime by which changes must be saved, or 0 while there are none

hardware: "dict[str, Any]" = {}  # by its key in [pins]
not_connected: "list[str]" = []
drawing = False  # a task is about to redraw the screen
pause = 0.0  # seconds that the screen is left alone for, after a failure
tone: "tuple[PWM, int] | None" = None  # with the tick at which it ends
