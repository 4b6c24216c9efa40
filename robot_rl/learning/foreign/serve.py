"""Answers calls on a pipe: `python serve.py DESCRIPTOR`.

A call is JSON with a `method` and its `arguments`, and then a safetensors file. The first names a class, and makes the
object that the others go to. A reply is such a file too, with the bytes of an `error` if the call failed.
"""

import json
import pkgutil
import sys
from contextlib import suppress
from importlib import util
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import safetensors.numpy


def serve(pipe: Connection) -> None:
    """It waits without a limit: the pipe closes when its owner ends."""
    target = None
    while True:
        call, arrays = json.loads(pipe.recv_bytes()), safetensors.numpy.load(pipe.recv_bytes())
        try:
            if target is None:
                target, reply = pkgutil.resolve_name(f"foreign.{call['method']}")(**call["arguments"]), {}
            else:
                reply = getattr(target, call["method"])(arrays, **call["arguments"])
        except Exception as error:  # a checkpoint can fail in any way
            reply = {"error": np.frombuffer(f"{type(error).__name__}: {error}".encode(), np.uint8)}
        pipe.send_bytes(safetensors.numpy.save(reply))


def _import_this_folder() -> None:
    """As a package of its own. The folder above it, on the search path, would hide modules of the same names."""
    spec = util.spec_from_file_location("foreign", Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules["foreign"] = util.module_from_spec(spec)


if __name__ == "__main__":
    _import_this_folder()
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
