"""Carries episodes from actors to the learner over a link that may lose, repeat or delay anything.

A payload is an episode's file, an excerpt of the episode under way, or a short note. It goes one chunk at a time, each
repeated until the learner's status shows it, because a burst of large messages overruns DDS and stalls the sender.

Each end draws a `session` id when it starts, and accepts only what names that id. So no clock is
needed to tell a message that was recorded earlier from a new one.
"""

import itertools
import math
import secrets
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

import numpy as np

from robot_rl.core.errors import DataError
from robot_rl.data import container

NOTE, EXCERPT = "note", "excerpt"
EPISODES, STATUS, WEIGHTS = "learner/episodes", "learner/status", "learner/weights"
CHUNK_BYTES = 400_000  # under the 512 kB shared-memory segment of a default Fast DDS
MAX_CELLS = 64
_CHUNK = "chunk"
_PAYLOAD_ID = "parcel"  # its key on the wire
_RETRY_SECONDS = (1.0, 8.0)  # it doubles, since a repeat displaces a chunk that a slow link is still repairing
_OFFERED, _LISTED = 32, 128  # ids in a chunk, and in a status


def note(**content: Any) -> tuple[str, Callable[[], bytes]]:
    """A payload without arrays: `discard=<id>`, or `demos=<count>` once all of those have been sent."""
    payload_id, blob = container.pack(NOTE, content, {})
    return payload_id, lambda: blob


class Outbox:
    """The actor's end. Payloads wait as functions that load them, so a backlog takes no memory."""

    def __init__(self, run_id: str, cell_id: str) -> None:
        self._sender = {"run_id": run_id, "cell_id": cell_id, "session": secrets.token_hex(8)}
        self._payloads: dict[str, Callable[[], bytes]] = {}
        self._pending: dict[str, None] = {}
        self._excerpt_id = ""
        self.status: Mapping[str, Any] = {}
        """The newest that it accepted."""
        self.refused: dict[str, str] = {}
        """The learner's reasons, by payload."""
        self._past_sessions: set[str] = set()
        self._loaded: tuple[str, bytes] | None = None
        self._last: tuple[str, int] | None = None
        self._retry_seconds, self._retry_at = 0.0, -math.inf

    def __len__(self) -> int:
        return len(self._pending)

    def add(self, payload_id: str, load: Callable[[], bytes]) -> None:
        self._payloads.pop(self._excerpt_id, None)
        self._pending.pop(self._excerpt_id, None)
        if payload_id not in self._payloads:
            self._payloads[payload_id], self._pending[payload_id] = load, None

    def add_excerpt(self, payload_id: str, blob: bytes) -> None:
        """The next payload displaces it, so that an excerpt never delays an episode."""
        self.add(payload_id, lambda: blob)
        self._excerpt_id = payload_id

    def accept_status(self, status: Mapping[str, Any]) -> bool:
        """Take a status, unless it is old or its learner has not heard this end yet."""
        if not self._is_heard(status) or status["session"] in self._past_sessions:
            return False
        if status["session"] != self.status.get("session"):
            # A new learner has forgotten the notes, and may have lost its disk. It says what it still has.
            self._past_sessions.add(self.status.get("session", ""))
            self._pending, self._last = dict.fromkeys(self._payloads), None
        elif status["sequence"] <= self.status["sequence"]:
            return False
        self.status = status
        self.refused |= {key: reason for key, reason in status["refused"].items() if key in self._payloads}
        for payload_id in (*status["received"], *status["refused"]):
            self._pending.pop(payload_id, None)
        return True

    def handshake(self, status: Mapping[str, Any]) -> bytes | None:
        """What to answer to a status that was not accepted."""
        ours = status.get("run_id") == self._sender["run_id"]
        return self._pack({}, {}) if ours and not self._is_heard(status) else None

    def next_message(self, now: float) -> bytes | None:
        """What to publish now, given the last status that was accepted."""
        if not (self._pending and self.status):
            return None
        payload_id = next(iter(self._pending))
        index = self.status["partial"].get(payload_id, 0)
        repeats = (payload_id, index) == self._last
        if repeats and now < self._retry_at:
            return None
        self._retry_seconds = min(2 * self._retry_seconds, _RETRY_SECONDS[1]) if repeats else _RETRY_SECONDS[0]
        self._last, self._retry_at = (payload_id, index), now + self._retry_seconds
        if self._loaded is None or self._loaded[0] != payload_id:
            self._loaded = (payload_id, self._payloads[payload_id]())
        blob = np.frombuffer(self._loaded[1], np.uint8)
        count = -(-len(blob) // CHUNK_BYTES)
        header = {"to": self.status["session"], _PAYLOAD_ID: payload_id, "index": index, "count": count}
        return self._pack(header, {"bytes": blob[index * CHUNK_BYTES :][:CHUNK_BYTES]})

    def _is_heard(self, status: Mapping[str, Any]) -> bool:
        return status.get("run_id") == self._sender["run_id"] and self._sender["session"] in status["heard"]

    def _pack(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
        offered = list(itertools.islice(self._pending, _OFFERED))
        return container.pack(_CHUNK, {**self._sender, **header, "offered": offered}, arrays)[1]


class Inbox:
    """The learner's end, for all its cells. `stored` holds the ids of the payloads that it has."""

    def __init__(self, run_id: str, stored: Container[str]) -> None:
        self._run_id, self._stored = run_id, stored
        self.session, self._sequence = secrets.token_hex(8), 0
        self.cell_id = ""
        """That of the last cell that it heard."""
        # Each holds only the latest, so that a status stays small however long the run.
        self._heard: dict[str, None] = {}
        self._listed: dict[str, None] = {}
        self._refused: dict[str, str] = {}
        self._chunks: dict[str, list[bytes]] = {}

    def status(self) -> dict[str, Any]:
        """Its part of `learner/status`."""
        return {
            **self.stamp(),
            "heard": list(self._heard),
            "received": [payload_id for payload_id in self._listed if payload_id in self._stored],
            "refused": dict(self._refused),
            "partial": {payload_id: len(chunks) for payload_id, chunks in self._chunks.items()},
        }

    def stamp(self) -> dict[str, Any]:
        """What marks a message as this learner's newest."""
        self._sequence += 1
        return {"run_id": self._run_id, "session": self.session, "sequence": self._sequence}

    def refuse(self, payload_id: str, reason: str) -> None:
        """Tell its sender to give up on a payload."""
        _renew(self._refused, [payload_id], _OFFERED, reason)

    def receive(self, message: bytes) -> tuple[str, bytes] | None:
        """Take a chunk, and return the id and payload that it completes. Raises `DataError` if it is not ours."""
        content = container.unpack(message, _CHUNK)
        header = content.header
        if header["run_id"] != self._run_id:
            raise DataError(f"it belongs to run {header['run_id']}")
        self.cell_id = header["cell_id"]
        _renew(self._heard, [header["session"]], MAX_CELLS)
        _renew(self._listed, [key for key in header["offered"] if key in self._stored], _LISTED)
        if header.get("to") != self.session or (payload_id := header[_PAYLOAD_ID]) in self._stored:
            return None
        if header["count"] * CHUNK_BYTES > container.MAX_FILE_BYTES:
            raise DataError("its episode is too large")
        chunks = self._chunks.get(payload_id, [])
        if header["index"] != len(chunks):
            return None
        chunks.append(content.arrays["bytes"].tobytes())
        _renew(self._chunks, [payload_id], MAX_CELLS, chunks)
        if len(chunks) < header["count"]:
            return None
        _renew(self._listed, [payload_id], _LISTED)
        return payload_id, b"".join(self._chunks.pop(payload_id))


def _renew(latest: dict[str, Any], keys: Iterable[str], limit: int, value: object = None) -> None:
    """Make `keys` the newest, and drop the oldest beyond `limit`."""
    for key in keys:
        latest.pop(key, None)
        latest[key] = value
    while len(latest) > limit:
        del latest[next(iter(latest))]
