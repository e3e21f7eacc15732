"""The OxCL driver and its command, which both lie in this package's folder."""

import os
import sys


def main() -> None:
    # Every start of Python imports this package, and only the command needs that module.
    import signal

    command = os.path.join(os.path.dirname(__file__), "oxcl")
    # Python ignores this signal, and the program under `oxcl run` would inherit that.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command, ["oxcl", *sys.argv[1:]])
