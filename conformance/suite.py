"""Installs the suite, runs it, and reads every check, since its exit status skips some."""

import json
import os
import re
import subprocess
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock

from chipmcp_tools import program, toolchain

VERSION = "0.2.0-alpha.12"
SCENARIOS = {"2025-11-25": 33, "2026-07-28": 50}  # how many each revision runs against a server


def fixture(port: int | None = None) -> AbstractContextManager[program.Running]:
    return program.serving(Path(__file__).with_name("fixture.py"), heap="256k", port=port)


def run(port: int, revision: str) -> dict[str, list[dict[str, Any]]]:
    """Return each scenario's checks."""
    folder = toolchain.CACHE / f"conformance-{VERSION}"
    command = folder / "node_modules" / ".bin" / "conformance"
    node = toolchain.node_folder()
    environment = os.environ | {"PATH": f"{node}{os.pathsep}{os.environ['PATH']}"}
    with FileLock(toolchain.CACHE / "conformance.lock"):
        if not command.exists():
            package = f"@modelcontextprotocol/conformance@{VERSION}"
            install = [node / "npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
            subprocess.run([*install, package], env=environment, check=True)
    with tempfile.TemporaryDirectory() as output:
        options = [
            "--url",
            f"http://127.0.0.1:{port}/mcp",
            "--requirements",
            revision,
            "-o",
            output,
        ]
        subprocess.run([command, "server", *options], env=environment, stdout=subprocess.DEVNULL)
        return {
            re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", path.parent.name): json.loads(
                path.read_text()
            )
            for path in sorted(Path(output).rglob("checks.json"))
        }


def faults(revision: str, results: dict[str, list[dict[str, Any]]]) -> list[str]:
    """Every failed check and every warning, scored or not, and any scenario that did not run."""
    found = [
        f"{scenario}: {check['name']}: {check['status']}: {check.get('errorMessage', '')}"
        for scenario, checks in results.items()
        for check in checks
        if check["status"] in ("FAILURE", "WARNING")
    ]
    if len(results) != SCENARIOS[revision]:
        found.append(f"{len(results)} scenarios ran, not {SCENARIOS[revision]}")
    return found
