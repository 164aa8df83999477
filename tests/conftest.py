"""Set-up for the whole test run."""

import os
import signal

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Containers often set this. Each of the hundreds of commands would then compile chipmcp afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
