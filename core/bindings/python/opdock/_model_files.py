"""A model's files, as a Graph keeps them in order to be pickled."""

import os

from ._core import Error

_MOST_KEPT_BYTES = 16 << 20


def _stamp(file: str | int) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns


class OnDisk:
    """A file that is read again only if it is needed."""

    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        self._stamp = _stamp(path)

    def __bytes__(self) -> bytes:
        try:
            with open(self._path, "rb") as file:
                content = file.read()
                if _stamp(file.fileno()) == self._stamp:
                    return content
            cause = "it has changed since the graph was loaded"
        except OSError as error:
            cause = str(error.strerror)
        raise Error(f"to be pickled, the graph needs {self._path}, but {cause}")


def kept(path: str) -> bytes | OnDisk:
    """A small model stays in memory. A large one would double the graph's size."""
    on_disk = OnDisk(path)
    return bytes(on_disk) if os.path.getsize(path) <= _MOST_KEPT_BYTES else on_disk
