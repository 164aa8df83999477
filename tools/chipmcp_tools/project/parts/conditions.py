"""The board's own parser of conditions, for those in device.toml."""

import runpy

from chipmcp_tools import sources

parse = runpy.run_path(str(sources.DEVICE / "firmware/parts/conditions.py"))["parse"]
