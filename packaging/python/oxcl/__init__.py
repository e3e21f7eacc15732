"""The OxCL driver and its command, which both lie in this package's directory."""

import os
import sys


def main() -> None:
    # Every start of Python imports this package, and only the command needs these modules.
    import signal

    command = os.path.join(os.path.dirname(__file__), "oxcl")
    if sys.platform == "win32":
        import subprocess

        # Windows has no exec. The command gets Ctrl-C too, and decides what it means.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call([command + ".exe", *sys.argv[1:]])
        # The status of a crash fits only as a signed number.
        sys.exit(status - (status >> 31 << 32))
    # Python ignores this signal, and the program under `oxcl run` would inherit that.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(command, ["oxcl", *sys.argv[1:]])
