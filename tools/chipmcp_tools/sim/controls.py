"""The commands that act on the simulated board from outside, one a line."""

import asyncio
import ipaddress
import math

from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.board import Board
from chipmcp_tools.sim.devices.base import Chip, Device
from chipmcp_tools.sim.devices.pulses import Knob, Meter
from chipmcp_tools.sim.flash import Folder, Image
from chipmcp_tools.sim.standins.i2c import Registers
from chipmcp_tools.sim.standins.pin import Wire

HELP = """\
press PIN [MS]       press a button; bounce does the same with chattering contacts
hold PIN             keep it pressed until: release PIN
set PIN VALUE...     0 or 1; volts on an ADC; degC and humidity on a DHT; degC for each DS18B20
set PART VALUE...    what a sensor measures, in the order of its reading; Hz for a counter
pulse PART COUNT     pulses for a counter
turn PART STEPS      turns an encoder, backwards if below 0
echo PIN US          the length of the pulses that time_pulse_us finds there
set chip DEGC        the chip's own temperature
fail PIN [checksum]  a sensor is unplugged, or garbles its answer, until: fix PIN
i2c add|remove ADDR  a chip on the I2C bus
spi BYTE...          what the next transfers on SPI bring in, such as: spi 0x01 0x90
uart ID TEXT         text arrives at a UART; write \\r, \\n or \\xNN for such bytes
wifi down|up         the access point; also: wifi password TEXT|address IP|rssi DBM|delay SECONDS
wifi add NAME [TEXT] another network, with that password, until: wifi remove NAME
ntp down|up          the time server; also: ntp delay SECONDS
clock TIME           set the date, such as 2027-03-28T00:59:50Z
skip SPAN [STEP]     let 90m or 3d pass quickly, or go on to a TIME, in steps of 1m or STEP
blackout SPAN        cut the power for that long, with no waiting
watchdog FACTOR      run the watchdog's clock that many times faster
dns delay SECONDS    how long looking a name up blocks
dht clone PIN        a DHT22 that sends two's complement below zero, until: dht genuine PIN
adc uncalibrated     a chip with no stored calibration, where read_uv fails, until: adc calibrated
memory starve        the network runs out of memory, until a reset or: memory restore
callbacks threads    a thread that waits for hardware runs the callbacks, until: callbacks main
reset                press the reset button
brownout             the supply sags
cut [N]              cut the power now, or in the Nth flash write from now; it comes back at once
stats                live heap and open sockets
PIN is a number, or a name from device.toml. PART is such a name."""
DEVICE_VERBS = ("set", "fail", "fix", "pulse", "turn")
PRESS_MS = 150
CHATTER_SECONDS = (0.001, 0.002, 0.004, 0.005)


class Controls:
    def __init__(self, board: Board, flash: Folder | Image, names: dict[str, int]) -> None:
        self._board, self._flash = board, flash
        self._names = {name.lower(): pin for name, pin in names.items()}

    def obey(self, line: str) -> None:
        board = self._board
        match line.lower().split():
            case [verb, name, *words] if name in board.devices and verb in DEVICE_VERBS:
                _control(board.devices[name], verb, words)
            case ["pulse" | "turn" as verb, name, _]:
                kind = "a counter" if verb == "pulse" else "an encoder"
                raise UserError(f"{verb} takes the name of {kind}, not {name!r}.")
            case ["echo", pin, microseconds]:
                self._wire(pin).pulse_us = int(_number(microseconds, 0))
            case ["press" | "bounce" as verb, pin, *length] if len(length) < 2:
                milliseconds = _number(length[0], 0) if length else PRESS_MS
                _press(self._wire(pin), milliseconds / 1000, chatter=verb == "bounce")
            case ["hold" | "release" as verb, pin]:
                self._wire(pin).change(pressed=verb == "hold")
            case ["set", "chip", celsius] if "chip" not in self._names:
                board.chip_celsius = _number(celsius)
            case ["set", pin, *values] if values:
                self._wire(pin).change(values=[_number(value) for value in values])
            case ["fail", pin]:
                self._wire(pin).fault = "absent"
            case ["fail", pin, "checksum"]:
                self._wire(pin).fault = "checksum"
            case ["fix", pin]:
                self._wire(pin).fault = None
            case ["i2c", "add", address]:
                for chip in self._chips_at(address):
                    chip.fix()
                if not self._chips_at(address):
                    board.i2c.setdefault(_address(address), Registers())
            case ["i2c", "remove", address]:
                board.i2c.pop(_address(address), None)
                for chip in self._chips_at(address):
                    chip.fault = "absent"
            case ["spi", *numbers] if numbers:
                board.spi_answers += bytes(_byte(number) for number in numbers)
            case ["uart", id, _, *_]:
                if not id.isdecimal() or int(id) not in board.uarts:
                    raise UserError(f"the program has not opened a UART {id}.")
                board.uarts[int(id)].receive(_unescaped(line.split(maxsplit=2)[2].strip()))
            case ["wifi", "password", _, *_]:
                board.wifi.password = line.split(maxsplit=2)[2].strip().encode()
                if board.wifi.password != board.wifi.key:
                    board.wifi.drop()
            case ["wifi", "add" | "remove", *_]:
                board.wifi.change_others(line)
            case ["wifi", *words]:
                self._wifi(words)
            case ["ntp", "up" | "down" as state]:
                board.wifi.time_server = state == "up"
            case ["ntp", "delay", seconds]:
                board.wifi.time_seconds = _number(seconds, 0)
            case ["blackout", span]:
                board.clock.black_out(span)
            case ["clock", time]:
                board.clock.jump(time)
            case ["dns", "delay", seconds]:
                board.wifi.lookup_seconds = _number(seconds, 0)
            case ["dht", "clone" | "genuine" as make, pin]:
                self._wire(pin).dht_clone = make == "clone"
            case ["adc", "calibrated" | "uncalibrated" as state]:
                board.is_adc_calibrated = state == "calibrated"
            case ["memory", "starve"]:
                board.network_memory.starve()
            case ["memory", "restore"]:
                board.network_memory.starved = False
            case ["callbacks", "threads" | "main" as where]:
                board.callbacks_on_threads = where == "threads"
            case ["watchdog", factor]:
                board.watchdog.speed = _number(factor, 0.01)
                board.watchdog.restart(board.watchdog.timeout_ms)
            case ["reset"]:
                board.reset("button")
            case ["brownout"]:
                board.reset("brownout")
            case ["cut"]:
                board.reset("power")
            case ["cut", count]:
                if not isinstance(self._flash, Image):
                    raise UserError("only an image has writes to count. Start with --flash FILE.")
                self._flash.cut_at = self._flash.writes + int(_number(count, 1))
            case _:
                raise UserError(f"{line.strip()!r} is not a control. Type help for the list.")

    def _wifi(self, words: list[str]) -> None:
        wifi = self._board.wifi
        match words:
            case ["up"]:
                wifi.in_range = True
            case ["down"]:
                wifi.in_range = False
                wifi.drop()
            case ["address", address]:
                try:
                    wifi.address = str(ipaddress.IPv4Address(address))
                except ValueError:
                    raise UserError(f"{address!r} is not an address like 127.0.0.2.") from None
                wifi.announce()
            case ["rssi", dbm]:
                wifi.rssi = int(_number(dbm))
            case ["delay", seconds]:
                wifi.join_seconds = _number(seconds, 0)
            case _:
                raise UserError(
                    "wifi takes down, up, add, remove, password, address, rssi or delay."
                )

    def _chips_at(self, address: str) -> list[Chip]:
        chips = (device for device in self._board.devices.values() if isinstance(device, Chip))
        return [chip for chip in chips if chip.settings["address"] == _address(address)]

    def _wire(self, name: str) -> Wire:
        number = int(name) if name.isdecimal() else self._names.get(name)
        if number is None or number not in self._board.wires:
            names = ", ".join(["a pin's number", *self._names])
            raise UserError(f"this {self._board.chip.name} has no pin {name!r}. Use {names}.")
        return self._board.wires[number]


def _control(device: Device, verb: str, words: list[str]) -> None:
    match verb, words:
        case "set", [_, *_]:
            device.set([_number(word) for word in words])
        case "fail", [] | ["checksum"]:
            device.fault = "checksum" if words else "absent"
        case "fix", []:
            device.fix()
        case "pulse", [count] if isinstance(device, Meter):
            device.pulse(int(_number(count, 0)))
        case "turn", [steps] if isinstance(device, Knob):
            device.turn(int(_number(steps)))
        case _:
            raise UserError(f"that part takes no such {verb}. Type help for the list.")


def _press(wire: Wire, seconds: float, chatter: bool) -> None:
    loop = asyncio.get_running_loop()
    wire.change(pressed=True)
    flips = CHATTER_SECONDS if chatter else ()
    pressed = True
    for when in sorted((*flips, seconds, *(seconds + flip for flip in flips))):
        pressed = not pressed
        loop.call_later(when, lambda now=pressed: wire.change(pressed=now))


def _number(text: str, least: float = -1e6) -> float:
    try:
        value = int(text, 16) if text.startswith("0x") else float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= 1e6:
        raise UserError(f"{text!r} is not a number from {least:.7g} to 1000000.")
    return value


def _byte(text: str) -> int:
    if (value := _number(text)) not in range(256):
        raise UserError(f"{text!r} is not a byte from 0 to 0xff.")
    return int(value)


def _unescaped(text: str) -> bytes:
    try:
        return text.encode().decode("unicode_escape").encode("latin-1")
    except UnicodeError:
        raise UserError(r"after a backslash, write r, n, t, xNN or another backslash.") from None


def _address(text: str) -> int:
    spellings = {form % address: address for address in range(8, 0x78) for form in ("%d", "%#04x")}
    if text not in spellings:
        raise UserError(f"{text!r} is not an I2C address from 0x08 to 0x77.")
    return spellings[text]
