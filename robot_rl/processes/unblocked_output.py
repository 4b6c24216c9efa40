"""Standard streams that never make their writer wait, be the terminal stopped with Ctrl-S or a pipe full."""

import io
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

_MAX_WRITES = 10_000  # that wait for the terminal; later ones are dropped
_FLUSH_SECONDS = 1.0


@contextmanager
def unblocked(stream: TextIO) -> Iterator[TextIO]:
    """A stand-in for `stream`, which a thread copies to it. At the end it waits a moment for what is left."""
    try:
        descriptor = stream.fileno()
    except (AttributeError, OSError):  # it is closed, or in memory
        descriptor = None
    if descriptor is None:
        yield stream
        return
    raw = _QueuedWriter(descriptor)
    try:
        yield io.TextIOWrapper(raw, stream.encoding, "backslashreplace", write_through=True)
    finally:
        raw.finish()


class _QueuedWriter(io.RawIOBase):
    name = "<unblocked>"

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._copy, name="output", daemon=True)
        self._thread.start()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def write(self, data: Any) -> int:
        if self._queue.qsize() < _MAX_WRITES:
            self._queue.put(bytes(data))
        return len(data)

    def finish(self) -> None:
        self._queue.put(None)
        self._thread.join(_FLUSH_SECONDS)

    def _copy(self) -> None:
        while (data := self._queue.get()) is not None:
            with suppress(OSError):  # a closed terminal must not cost the run its orderly stop
                while data:
                    data = data[os.write(self._descriptor, data) :]
