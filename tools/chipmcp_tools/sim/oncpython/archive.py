"""Stands in for the release's `archive`. CPython mounts nothing: the sources are in the folder."""

import os
import sys

folder = os.path.abspath(sys.path[0]) + "/"
root = os.getcwd() + "/"
sys.path[0] = folder
page_in = __import__
