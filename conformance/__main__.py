"""`python -m conformance` runs the suite. With `--serve PORT` it only serves the fixture."""

import argparse
import contextlib
import sys
from collections import Counter

from conformance import suite

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--serve", type=int, metavar="PORT")
port = parser.parse_args().serve

with suite.fixture(port) as running, contextlib.suppress(KeyboardInterrupt):
    if port:
        print(f"The fixture is at http://127.0.0.1:{port}/mcp", flush=True)
        running.process.wait()
        sys.exit(running.console())
    failed = False
    for revision in suite.SCENARIOS:
        results = suite.run(running.port, revision)
        statuses = Counter(check["status"] for checks in results.values() for check in checks)
        counts = ", ".join(f"{count} {status.lower()}" for status, count in statuses.items())
        print(f"{revision}: {len(results)} scenarios; checks: {counts}")
        for fault in suite.faults(revision, results):
            failed = True
            print(f"  {fault}")
    sys.exit(running.console() or 1 if failed else 0)
