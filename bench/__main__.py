"""`python -m bench [SECTION...]`: prints its tables as Markdown, and fails on a missed target."""

import argparse
import sys

from bench.counting import require_valgrind
from bench.report import Report
from bench.sections import (
    cpu,
    features,
    fleet,
    greenhouse,
    heap,
    history,
    modules,
    mqtt,
    operations,
    paced,
    parts,
    scaling,
    targets,
    waits,
)
from chipmcp_tools.errors import UserError

SECTIONS = {
    section.__name__.rpartition(".")[2]: section
    for section in (
        paced,
        greenhouse,
        features,
        parts,
        targets,
        heap,
        cpu,
        operations,
        scaling,
        modules,
        mqtt,
        fleet,
        history,
        waits,
    )
}
COUNTED = {"paced", "greenhouse", "features", "parts", "targets", "operations", "scaling", "mqtt"}


def main() -> str | None:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=__doc__,
        epilog="\n".join(f"{name:12}{section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all of them")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no section is called {min(unknown)}; choose from {', '.join(SECTIONS)}")
    report = Report()
    try:
        if COUNTED.intersection(names):
            require_valgrind()
        for name in names:
            SECTIONS[name].run(report)
    except UserError as error:
        return f"bench: {error}"
    return "bench: missed: " + "; ".join(report.misses) if report.misses else None


sys.exit(main())
