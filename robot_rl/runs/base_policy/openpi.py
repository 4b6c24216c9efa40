"""A policy server that speaks openpi's protocol: msgpack over a websocket.

openpi's own client pins NumPy 1, and waits for a server without a limit.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from robot_rl.core.errors import BasePolicyError

_MAX_REPLY_BYTES = 16 << 20
_FIRST_ANSWER_SECONDS = 600.0  # a server compiles its model on the first request


class OpenpiServer:
    """After a failure it connects anew."""

    def __init__(self, address: str, prompt: str | None, timeout: float) -> None:
        self._address, self._timeout, self._patience = address, timeout, _FIRST_ANSWER_SECONDS
        self._text = {"prompt": prompt} if prompt else {}
        self._open = ExitStack()
        self._socket: ClientConnection | None = None

    def infer(self, history: Sequence[dict[str, NDArray]], first: bool) -> Any:
        """Its `actions`, for the last observation."""
        request = history[-1] | self._text
        try:
            reply = self._exchange(msgpack.packb(request, default=_pack_array))
        except (OSError, WebSocketException) as error:
            self._close()
            raise BasePolicyError(f"the server does not answer ({error or 'timed out'})") from error
        if isinstance(reply, str):  # a traceback, after which the server hangs up
            self._close()
            cause = reply.strip().rpartition("\n")[2]
            raise BasePolicyError(f"the server said: {cause}. It was sent {', '.join(request)}; see agent.base.inputs")
        answer = msgpack.unpackb(reply, object_hook=_unpack_array)
        if not (isinstance(answer, dict) and "actions" in answer):
            raise BasePolicyError("the server's answer has no 'actions'")
        return answer["actions"]

    def _exchange(self, request: bytes) -> str | bytes:
        if self._socket is None:
            # A server is deaf to pings while it computes, and camera images must not go to a proxy.
            options: dict[str, Any] = {"compression": None, "ping_interval": None, "proxy": None, "close_timeout": 1}
            connection = connect(self._address, open_timeout=self._timeout, max_size=_MAX_REPLY_BYTES, **options)
            self._socket = self._open.enter_context(connection)
            self._socket.recv(self._timeout)  # its metadata, which has no fixed keys
        self._socket.send(request)
        reply, self._patience = self._socket.recv(self._patience), self._timeout
        return reply

    def _close(self) -> None:
        self._open.close()
        self._socket = None


def _pack_array(array: NDArray) -> dict[bytes, Any]:
    return {b"__ndarray__": True, b"data": array.tobytes(), b"dtype": array.dtype.str, b"shape": array.shape}


def _unpack_array(fields: dict[Any, Any]) -> Any:
    if b"__ndarray__" not in fields:
        return fields
    return np.frombuffer(fields[b"data"], fields[b"dtype"]).reshape(fields[b"shape"])
