"""A policy server on loopback, whose messages openpi's own client package packs and unpacks."""

import threading
import traceback
from contextlib import contextmanager, suppress

from openpi_client import msgpack_numpy
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve


@contextmanager
def policy_server(policy):
    """Yields its address and the requests so far. Like openpi's, it sends an error's traceback and hangs up."""
    requests = []

    def answer(socket):
        with suppress(ConnectionClosed):
            socket.send(msgpack_numpy.packb({"model": "a test's"}))
            for message in socket:
                requests.append(msgpack_numpy.unpackb(message))
                try:
                    reply = msgpack_numpy.packb({"actions": policy(requests[-1]), "server_timing": {"infer_ms": 1.0}})
                except Exception:
                    return socket.send(traceback.format_exc())
                socket.send(reply)

    with serve(answer, "127.0.0.1", 0, compression=None, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", requests
