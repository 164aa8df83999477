"""Texas Instruments' INA219: its configuration, and the two voltages."""

from chipmcp_tools.sim.devices.base import Chip, counts

CONFIGURATION, SHUNT, BUS = range(3)
CONVERTED = 2
SAMPLE_SECONDS = 0.000586


class Ina219(Chip):
    keys = (*Chip.keys, "shunt")
    quantities = {"AMPS": 0.1, "VOLTS": 12}

    def power_up(self) -> None:
        super().power_up()
        self._pointer, self._registers = 0, [0] * 6
        self._configure(0x399F)

    def obey(self, data: bytes) -> None:
        self._pointer = data[0] % len(self._registers)
        if self._pointer == CONFIGURATION and len(data) == 3:
            self._configure(int.from_bytes(data[1:]))

    def answer(self, size: int) -> bytes:
        return (self._registers[self._pointer] & 0xFFFF).to_bytes(2)

    def _configure(self, word: int) -> None:
        self._registers[CONFIGURATION] = word
        self._registers[BUS] &= ~CONVERTED
        samples = sum(2 ** (mode & 7) if mode & 8 else 1 for mode in (word >> 7, word >> 3))
        if word & 3:
            self.start(samples * SAMPLE_SECONDS, self._finish)

    def _finish(self) -> None:
        amps, volts = self.values
        word = self._registers[CONFIGURATION]
        most = 4000 << (word >> 11 & 3)
        self._registers[SHUNT] = min(max(round(amps * self.settings["shunt"] * 1e5), -most), most)
        top = 8000 if word & 0x2000 else 4000
        self._registers[BUS] = counts(volts * 250 / top, top) << 3 | CONVERTED
        if word & 4:  # continuous
            self.start(SAMPLE_SECONDS, self._finish)
