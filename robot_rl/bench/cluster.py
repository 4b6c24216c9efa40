"""Joins a Ray cluster, or starts one that keeps to this machine."""

import contextlib
import logging
import os
import re
import secrets
import socket
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, RobotRLError

LOCAL = "local"
_ADDRESS = re.compile(r"([A-Za-z0-9][\w-]{0,62}(?:\.[\w-]{1,63}){0,8}):(\d{1,5})", re.ASCII)
_CONNECT_SECONDS = 10.0
_STORE_BYTES = 200_000_000  # Ray would claim a third of the memory. What does not fit goes to disk.


def check_address(text: str) -> str:
    """`text`, if it is `local` or `HOST:PORT`."""
    if text != LOCAL and not ((found := _ADDRESS.fullmatch(text)) and 0 < int(found[2]) < 1 << 16):
        raise ConfigError(f"ray={text} is refused: it should be off, local, or the HOST:PORT of a cluster's head.")
    return text


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Ray is ready within. Enter this before importing Ray, which reads its environment only once."""
    with contextlib.ExitStack() as stack:
        options: dict[str, Any] = {}
        if address == LOCAL:
            stack.enter_context(kept_to_this_machine())
            options = {"include_dashboard": False, "object_store_memory": _STORE_BYTES}
        else:
            _knock(address)
        import ray

        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (OSError, RuntimeError, ValueError) as error:
            raise RobotRLError(f"Cannot use ray={address}: {error}") from error
        finally:
            signals.catch_stop_signals()  # Ray has put in a handler that exits at once
        yield


@contextlib.contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """Ray nodes that are started within listen on loopback, call no other host and leave no file."""
    # One folder takes Ray's logs and the workers' runs. Its name is short, as those of Ray's sockets must be.
    with tempfile.TemporaryDirectory(prefix="rl", ignore_cleanup_errors=True) as scratch:
        variables = {
            "TMPDIR": scratch,
            "RAY_TMPDIR": scratch,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Despite its name, this is Ray's one switch for listening on loopback alone, on Linux too.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # Without a token, any user of this machine could run code as us.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
        }
        # Even with the dashboard and usage statistics off, Ray would start the dashboard's process, which asks
        # three clouds' metadata services where it runs. No setting prevents that.
        with patch.dict(os.environ, variables), patch("ray._private.node.Node.start_api_server"):
            yield


def _knock(address: str) -> None:
    """Ray would try a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host, int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise RobotRLError(f"No Ray cluster answers at ray={address}: {error.strerror or error}.") from error
