"""The OxCL driver and its command, which both lie in this package's folder."""

import os
import sys


def main():
    command = os.path.join(os.path.dirname(__file__), "oxcl")
    os.execv(command, ["oxcl", *sys.argv[1:]])
