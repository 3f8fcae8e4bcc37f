"""The `ringlab` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The command answers Ctrl-C itself, and Python's handler would add a traceback.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)
