"""The manual's own part type, and its test, run as a user would run them."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/own_type"


def test_its_test_passes():
    command = [sys.executable, "-Bm", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=EXAMPLE, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_the_manual_shows_its_files():
    shown = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/part-types.md").read_text())
    files = [EXAMPLE / "parts/tmp102" / name for name in ("schema.py", "driver.py")]
    assert shown == [file.read_text() for file in files]
