"""Starts the opdock command. This lies outside the package, to do without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "opdock", "bin", "opdock")
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, ["opdock", *sys.argv[1:]])
