"""Picks the release that the last complete deploy left."""

import os
import sys

# A full path, because code is also loaded later, when an app may have changed directory.
with open("slot") as slot:
    sys.path.insert(0, os.getcwd().rstrip("/") + "/" + slot.read().strip())
