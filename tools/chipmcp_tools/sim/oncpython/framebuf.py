"""As much of `framebuf` as a one-colour status screen needs."""

MONO_VLSB = 0


def glyph(character: str) -> bytes:
    """Eight columns. Nobody sees these pixels, so a glyph is just its character's code."""
    code = ord(character) if " " <= character <= "~" else 127
    return bytes(8) if character == " " else bytes((0, 0x7F, 0x41, code, 0x41, 0x7F, 1, 0))


class FrameBuffer:
    def __init__(self, buffer: bytearray, width: int, height: int, format: int, /) -> None:
        if format != MONO_VLSB or len(buffer) < width * -(-height // 8):
            raise ValueError("invalid format")
        self._buffer, self._width, self._height = buffer, width, height

    def pixel(self, x: int, y: int, colour: int | None = None, /) -> int | None:
        if not (0 <= x < self._width and 0 <= y < self._height):
            return None
        index, bit = y // 8 * self._width + x, 1 << y % 8
        if colour is None:
            return int(self._buffer[index] & bit != 0)
        self._buffer[index] = self._buffer[index] & ~bit | (bit if colour else 0)
        return None

    def fill_rect(self, x: int, y: int, width: int, height: int, colour: int, /) -> None:
        for column in range(x, x + width):
            for row in range(y, y + height):
                self.pixel(column, row, colour)

    def fill(self, colour: int, /) -> None:
        self.fill_rect(0, 0, self._width, self._height, colour)

    def text(self, text: str, x: int, y: int, colour: int = 1, /) -> None:
        for column, bits in enumerate(b"".join(map(glyph, text)), x):
            for row in range(8):
                if bits >> row & 1:
                    self.pixel(column, y + row, colour)
