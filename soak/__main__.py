"""`python -m soak [PART...]`: the survival tests and the fuzzers, in their long form."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

PARTS = {
    "limits": ["tests/soak/test_limits.py", "tests/soak/test_stack.py"],
    "crowd": ["tests/soak/test_crowd.py"],
    "faults": ["tests/soak/test_faults.py"],
    "safety": ["tests/firmware/safety/test_any_mix.py"],
    "fuzz": [
        "tests/fuzz",
        "tests/lib/transports/test_parsers.py",
        "tests/lib/transports/test_mqtt_parser.py",
    ],
    "greenhouse": ["tests/soak/test_greenhouse.py"],
    "everything": ["tests/soak/test_everything.py"],
    "deploys": ["tests/soak/test_deploys.py"],
    "load": ["tests/soak/test_load.py"],
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m soak", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--requests", type=int, default=1_000_000, help="in the mixed load")
    parser.add_argument("--minutes", type=float, default="inf", help="ends a mixed load early")
    parser.add_argument("--examples", type=int, default=100_000, help="for each fuzzer")
    parser.add_argument("--runs", type=int, default=500, help="of 30 steps, that drive outputs")
    parser.add_argument("--days", type=int, default=30, help="that the greenhouse runs")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    paths = [path for part in options.parts or PARTS for path in PARTS[part]]
    settings = {
        "CHIPMCP_SOAK_REQUESTS": str(options.requests),
        "CHIPMCP_SOAK_MINUTES": str(options.minutes),
        "CHIPMCP_SOAK_SEED": str(options.seed),
        "CHIPMCP_SOAK_RUNS": str(options.runs),
        "CHIPMCP_SOAK_DAYS": str(options.days),
        "PYTHONUNBUFFERED": "1",
        "CHIPMCP_FUZZ_EXAMPLES": str(options.examples),
    }
    # The tests' own time limits suit their short form. Each wait inside them has a limit too.
    pytest = [sys.executable, "-m", "pytest", "--verbose", "--capture=no", "--timeout=0"]
    return subprocess.call(
        [*pytest, *paths], cwd=Path(__file__).parents[1], env=os.environ | settings
    )


sys.exit(main())
