"""An SSD1306 screen: its commands and its memory. It lights up only when set up properly."""

import asyncio
from typing import TYPE_CHECKING

from chipmcp_tools.sim.screen_text import read_text

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

COLUMNS, PAGES = 128, 8
ARGUMENT_COUNTS = {
    **dict.fromkeys((0x20, 0x81, 0x8D, 0xA8, 0xAD, 0xD3, 0xD5, 0xD9, 0xDA, 0xDB), 1),
    **dict.fromkeys((0x21, 0x22, 0xA3), 2),
    **dict.fromkeys((0x29, 0x2A), 5),
    **dict.fromkeys((0x26, 0x27), 6),
}
HORIZONTAL, VERTICAL, BY_PAGE = range(3)
SETTLE_SECONDS = 0.05  # one picture arrives in several writes


class Ssd1306:
    def __init__(self, board: "Board", pins: tuple[int, int] | None) -> None:
        self.pins = pins
        self._board = board
        self._showing: asyncio.TimerHandle | None = None
        self.power_up()

    def power_up(self) -> None:
        self._memory = [bytearray(COLUMNS) for _ in range(PAGES)]
        self._command = bytearray()
        self._on = self._charge_pump = self._inverted = False
        self._contrast, self._height, self._mode = 127, 64, BY_PAGE
        self._columns, self._pages = (0, COLUMNS - 1), (0, PAGES - 1)
        self._column = self._page = 0

    def read(self, size: int) -> bytes:
        return bytes([0 if self._on else 0x40]) * size

    def write(self, data: bytes) -> None:
        while data:
            control, data = data[0], data[1:]
            count = 1 if control & 0x80 else len(data)
            (self._draw if control & 0x40 else self._collect)(data[:count])
            data = data[count:]
        if self._showing is None:
            self._showing = asyncio.get_running_loop().call_later(SETTLE_SECONDS, self._show)

    def _collect(self, data: bytes) -> None:
        for byte in data:
            self._command.append(byte)
            if len(self._command) > ARGUMENT_COUNTS.get(self._command[0], 0):
                self._obey(list(self._command))
                self._command.clear()

    def _obey(self, command: list[int]) -> None:
        match command:
            case [0xAE | 0xAF as code]:
                self._on = code == 0xAF
            case [0xA6 | 0xA7 as code]:
                self._inverted = code == 0xA7
            case [0x8D, setting]:
                self._charge_pump = bool(setting & 4)
            case [0x81, contrast]:
                self._contrast = contrast
            case [0xA8, last_row]:
                self._height = last_row % 64 + 1
            case [0x20, mode]:
                self._mode = mode & 3
            case [0x21, first, last]:
                self._columns, self._column = (first % COLUMNS, last % COLUMNS), first % COLUMNS
            case [0x22, first, last]:
                self._pages, self._page = (first % PAGES, last % PAGES), first % PAGES
            case [code] if 0xB0 <= code <= 0xB7:
                self._page = code & 7
            case [code] if code < 0x10:
                self._column = self._column & 0x70 | code
            case [code] if code < 0x18:
                self._column = self._column & 0x0F | (code & 7) << 4

    def _draw(self, data: bytes) -> None:
        while data:
            room = 1 if self._mode == VERTICAL else max(self._columns[1] + 1 - self._column, 1)
            run, data = data[:room], data[room:]
            self._memory[self._page][self._column : self._column + len(run)] = run
            column, column_wrapped = _step(self._column + len(run) - 1, self._columns)
            page, page_wrapped = _step(self._page, self._pages)
            if self._mode != VERTICAL or page_wrapped:
                self._column = column
            if self._mode == VERTICAL or (self._mode == HORIZONTAL and column_wrapped):
                self._page = page

    def _show(self) -> None:
        self._showing = None
        rows = 2**self._height - 1
        picture = [int.from_bytes(column, "little") & rows for column in zip(*self._memory)]
        mostly_set = sum(column.bit_count() for column in picture) > COLUMNS * self._height / 2
        ink = [column ^ rows for column in picture] if mostly_set else picture
        self._board.record_change(
            "screen",
            on=self._on and self._charge_pump,
            inverted=self._inverted,
            contrast=self._contrast,
            light=mostly_set != self._inverted,
            text=read_text(ink, self._height, self._board.runtime),
        )


def _step(position: int, window: tuple[int, int]) -> tuple[int, bool]:
    return (window[0], True) if position >= window[1] else (position + 1, False)
