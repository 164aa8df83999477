"""Puts parts on I2C buses. Those with the same two pins share a bus, each at its own address."""

from collections.abc import Sequence
from typing import Any

from chipmcp_tools.project.pins import Pins
from chipmcp_tools.project.table import Table


def join_bus(table: Table, pins: Pins, addresses: Sequence[int]) -> dict[str, Any]:
    """The settings of a part's place on a bus. The first of its `addresses` is the default."""
    sda, scl = (table.integer(line, high=99) for line in ("sda", "scl"))
    if (sda, scl) not in pins.buses:
        pins.claim(sda, table.path("sda"), pull="up")
        pins.claim(scl, table.path("scl"), pull="up")
    bus = pins.buses.setdefault((sda, scl), {})
    settings = {"sda": sda, "scl": scl, "shared": pins.owners[sda] == "pins.screen.sda"}
    if not addresses:
        return settings
    address = table.get("address", addresses[0])
    if type(address) is not int or address not in addresses:
        table.refuse("address", f"must be {_listed(addresses)}, without quotes")
    if address in bus:
        free = [other for other in addresses if other not in bus]
        advice = f"Wire this chip for {_listed(free)}" if free else "Give this chip other pins"
        table.refuse("address", f"is {address:#04x}, which {bus[address]} has too. {advice}")
    bus[address] = table.name
    return settings | {"address": address}


def _listed(addresses: Sequence[int]) -> str:
    return " or ".join(f"{address:#04x}" for address in addresses)
