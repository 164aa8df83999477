"""Sensirion's SHT3x, SHT4x and SCD4x: a command, a pause, then words that each have a CRC."""

from chipmcp_tools.sim.devices.base import Chip, counts, refusal, with_crc

WORD = 0xFFFF


class Sensirion(Chip):
    _words: list[int]

    def power_up(self) -> None:
        super().power_up()
        self._words = []

    def prepare(self, seconds: float, words: list[int]) -> None:
        self._words = []
        self.start(seconds, lambda: self._words.extend(words))

    def answer(self, size: int) -> bytes:
        """Each answer is given once, and not before it is ready."""
        words, self._words = self._words, []
        if not words:
            raise refusal()
        return b"".join(with_crc(word.to_bytes(2)) for word in words)


def _temperature(celsius: float) -> int:
    return counts((celsius + 45) / 175, WORD)


class Sht3x(Sensirion):
    quantities = {"DEGC": 21.5, "HUMIDITY": 45}

    def obey(self, data: bytes) -> None:
        if data != b"\x24\x00":
            raise refusal()
        celsius, humidity = self.values
        self.prepare(0.0155, [_temperature(celsius), counts(humidity / 100, WORD)])


class Sht4x(Sensirion):
    quantities = Sht3x.quantities

    def obey(self, data: bytes) -> None:
        if data != b"\xfd":
            raise refusal()
        celsius, humidity = self.values
        self.prepare(0.0083, [_temperature(celsius), counts((humidity + 6) / 125, WORD)])


class Scd4x(Sensirion):
    quantities = {"PPM": 600, "DEGC": 21.5, "HUMIDITY": 45}
    PERIOD_SECONDS = 5
    STOP_SECONDS = 0.5

    def power_up(self) -> None:
        super().power_up()
        self.self_calibration = True
        self._next_result: float | None = None  # None while it is idle

    def obey(self, data: bytes) -> None:
        now, due = self.board.clock.monotonic(), self._next_result
        if self.is_busy:
            raise refusal()
        match data[:2].hex():
            case "3f86":
                self._next_result = None
                self.prepare(self.STOP_SECONDS, [])
            case "21b1" if due is None:
                self._next_result = now + self.PERIOD_SECONDS
            case "2416" if due is None and data[2:] == with_crc(data[2:4]):
                self.self_calibration = bool(data[3])
            case "e4b8":
                self.prepare(0.001, [0x8006 if due and now >= due else 0x8000])
            case "ec05" if due and now >= due:
                self._next_result = now + self.PERIOD_SECONDS - (now - due) % self.PERIOD_SECONDS
                ppm, celsius, humidity = self.values
                words = (
                    counts(ppm / WORD, WORD),
                    _temperature(celsius),
                    counts(humidity / 100, WORD),
                )
                self.prepare(0.001, list(words))
            case _:
                raise refusal()
