"""Models of what is wired to the board: one for each part that is more than a level on a pin."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.devices import aht20, bh1750, bme280, hcsr04, ina219, pulses, sensirion
from chipmcp_tools.sim.devices.base import Device, RegisterChip

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

MODELS: dict[str, type[Device]] = {
    "aht20": aht20.Aht20,
    "bh1750": bh1750.Bh1750,
    "bme280": bme280.Bme280,
    "counter": pulses.Meter,
    "encoder": pulses.Knob,
    "hcsr04": hcsr04.Hcsr04,
    "ina219": ina219.Ina219,
    "scd4x": sensirion.Scd4x,
    "sht3x": sensirion.Sht3x,
    "sht4x": sensirion.Sht4x,
}


def attach(board: "Board", parts: list[dict[str, Any]]) -> None:
    """Wire up what the config names. A device that is there already stays as it was set."""
    wanted = {part["id"]: (_model(part), part["settings"]) for part in parts}
    for name, device in list(board.devices.items()):
        if wanted.get(name) != (type(device), device.settings):
            board.devices.pop(name).detach()
    for name, (model, settings) in wanted.items():
        if model and name not in board.devices:
            board.devices[name] = model(board, settings)


def _model(part: dict[str, Any]) -> type[Device] | None:
    """A project's own type may have a built-in one's name, and other keys."""
    for model in MODELS.get(part["type"]), RegisterChip:
        if model and set(model.keys) <= part["settings"].keys():
            return model
    return None
