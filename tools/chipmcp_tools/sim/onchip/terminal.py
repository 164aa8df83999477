# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""`os.dupterm`, which the unix port lacks. Joined to link.py.

It copies what `print` and `sys.print_exception` write, but not what the interpreter itself does.
"""

import builtins
import io
import sys

from link import known, print

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def dupterm(file: "Any", value: int = 0) -> "Any":
    if value:
        raise ValueError("invalid dupterm index")
    builtins.print = print_both
    sys.modules.get("sys", sys).print_exception = print_exception_both
    earlier, known[-2] = known.get(-2), file
    return earlier


def print_both(*args: "Any", **kwargs: "Any") -> None:
    if not known[-2] or kwargs.get("file", sys.stdout) not in (sys.stdout, sys.stderr):
        print(*args, **kwargs)
        return
    file, kwargs["file"] = kwargs.get("file", sys.stdout), io.StringIO()
    print(*args, **kwargs)
    file.write(kwargs["file"].getvalue())
    for line in kwargs["file"].getvalue().encode().splitlines(True):
        known[-2].write(line)


def print_exception_both(value: BaseException, file: "Any" = sys.stdout) -> None:
    if file is not sys.stdout and file is not sys.stderr:
        print_exception(value, file)
        return
    text = io.StringIO()
    print_exception(value, text)
    print_both(text.getvalue(), end="", file=file)


print_exception = sys.print_exception
