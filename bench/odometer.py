"""A running count of a process's instructions and of its reads of code, taken from outside.

Callgrind writes out its count whenever the process is about to sleep, so the sum so far is all that
a sleeping process has done. The process is never disturbed, and need not know.
"""

import re
import shlex
import statistics
import time
from pathlib import Path

SAMPLE_SECONDS = 0.005
_COUNT = re.compile(rb"^summary: (\d+)", re.MULTILINE)
_SLEEPING = re.compile(rb"sys_poll \( \w+, \d+, -?[1-9]\d* \)\s+--> \[async\] \.\.\.\s*\Z")
_FILE_CALL = re.compile(
    rb"sys_openat \( \w+, \w+\(.*\), 0 \)"
    rb"|sys_lseek \( \d+, (?P<offset>\d+), 0 \)"
    rb"|sys_read \( \d+, \w+, (?P<size>\d+) \)"
)


class Tally:
    """Reads a file that another process is still writing."""

    def __init__(self, path: Path, pattern: re.Pattern[bytes]) -> None:
        self._path, self._pattern, self._offset = path, pattern, 0

    def new_matches(self) -> list[re.Match[bytes]]:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            text = file.read()
        whole_lines = text[: text.rfind(b"\n") + 1]
        self._offset += len(whole_lines)
        return list(self._pattern.finditer(whole_lines))

    def end(self) -> bytes:
        with self._path.open("rb") as file:
            file.seek(max(self._path.stat().st_size - 200, 0))
            return file.read()


class Odometer:
    def __init__(self, folder: Path) -> None:
        counts, syscalls = folder / "counts", folder / "syscalls"
        self._counts, self._syscalls = Tally(counts, _COUNT), Tally(syscalls, _FILE_CALL)
        self._instructions = self._loads = 0
        command = ["valgrind", "--tool=callgrind", "--vgdb=no", "--dump-line=no"]
        command += ["--dump-before=poll", "--combine-dumps=yes", f"--callgrind-out-file={counts}"]
        self.command = shlex.join([*command, "--trace-syscalls=yes", f"--log-file={syscalls}"])

    def instructions(self) -> int:
        self._instructions += sum(int(match[1]) for match in self._counts.new_matches())
        return self._instructions

    def once_asleep(self) -> int:
        """The count when the process next sleeps. Until then, its latest work is not in it."""
        self.instructions()  # catching up takes time, in which the process would go on
        while not _SLEEPING.search(self._syscalls.end()):
            time.sleep(0.0002)
        return self.instructions()

    def loads(self) -> int:
        """A module is read from a file that is opened for it, or from a new place in an archive."""
        start = end = None  # of the latest read after a seek
        for call in self._syscalls.new_matches():
            if call["offset"]:
                start = int(call["offset"])
                self._loads += start != end
            elif not call["size"]:
                self._loads += 1
            elif start is not None:
                start, end = None, start + int(call["size"])
        return self._loads

    def smoothed(self, until: float) -> float:
        """The mean count over the second that ends then, by `time.monotonic()`.

        An idle board works in a burst each second. Between two plain readings there would be a
        burst more or less, by chance. Between two of these there is the true share.
        """
        samples = []
        for step in range(round(1 / SAMPLE_SECONDS), 0, -1):
            time.sleep(max(0, until - step * SAMPLE_SECONDS - time.monotonic()))
            samples.append(self.instructions())
        return statistics.fmean(samples)
