"""An exported policy: an ONNX model whose last two metadata entries are our header and a checksum.

Protobuf messages merge when they are concatenated, so both are appended to the model's bytes. Any ONNX
tool reads them as ordinary `metadata_props`, and we read them from the file's end, without the ONNX library,
which a computer that only deploys does not have.
"""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robot_rl.core.errors import DataError
from robot_rl.core.settings import Settings
from robot_rl.core.spec import Spec
from robot_rl.data import container
from robot_rl.data.weights import Weights

_HEADER_KEY, _CHECK_KEY, _WEIGHTS_KEY = b"robot_rl", b"robot_rl_check", b"robot_rl_weights"
_FILE_KEY = b"robot_rl_file/"
_METADATA_PROPS, _KEY, _VALUE = 14, 1, 2  # field numbers in onnx.proto


class ExportHeader(Settings):
    """`version` counts the learner's updates, and `config` is the one that trained the policy."""

    format_version: int = container.FORMAT_VERSION
    spec: Spec
    version: int
    config: dict[str, Any]


def pack(model: bytes, header: ExportHeader, weights: Weights | None = None, files: Mapping[str, bytes] = {}) -> bytes:
    """The file's bytes, from those of a ModelProto. `weights` let it be trained on: the graph has folded them.

    It carries the `files`, which `carried` finds by their names.
    """
    text = header.model_dump_json().encode()
    trainable = _binary_entry(_WEIGHTS_KEY, weights.pack()) if weights else b""
    extras = [_binary_entry(_FILE_KEY + name.encode(), zlib.compress(content)) for name, content in files.items()]
    body = model + trainable + b"".join(extras) + _entry(_HEADER_KEY, text)
    return body + _check(body, len(text))


def is_exported(path: Path) -> bool:
    """By its name or, if it was renamed, by its end."""
    return _ends_with_check(path) or path.suffix == ".onnx"


def is_ours(path: Path) -> bool:
    """Whether a policy's file is anything but someone else's ONNX model."""
    return _ends_with_check(path) or path.suffix != ".onnx"


def read_weights(path: Path) -> Weights:
    """Raises `DataError` if the file has none."""
    blob = read(path)[1]
    with container.reading(path):
        if not (found := _find_binary(blob, _WEIGHTS_KEY)):
            raise DataError("it was exported without weights to train on. Give its run as init=, or it as base=")
        return Weights.unpack(found)[0]


def carried(path: Path, name: str) -> bytes | None:
    """A file that the policy at `path` carries."""
    if not (is_exported(path) and (found := _find_binary(read(path)[1], _FILE_KEY + name.encode()))):
        return None
    with container.reading(f"{name} in {path}"):
        try:
            return zlib.decompressobj().decompress(found, container.MAX_FILE_BYTES)
        except zlib.error as error:
            raise DataError(f"it is damaged ({error})") from error


def read(path: Path) -> tuple[ExportHeader, bytes]:
    """The header and the whole file. Raises `DataError`, naming it, if it is damaged or not ours."""
    with container.reading(path):
        blob, size = container.read_bytes(path), len(_check(b"", 0))
        body, check = blob[:-size], blob[-size:]
        if _CHECK_KEY not in check:
            raise DataError("it is cut short, or was not written by robot-rl export")
        header_size = int(check[-8:])
        if check != _check(body, header_size):
            raise DataError("it is damaged: its content does not match its checksum")
        header = json.loads(body[-header_size:])
        container.check_version(header["format_version"])
        return ExportHeader.model_validate(header), blob


def _ends_with_check(path: Path) -> bool:
    with container.reading(path), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_check(b"", 0))))
        return _CHECK_KEY in file.read(len(_check(b"", 0)))


def _check(body: bytes, header_size: int) -> bytes:
    return _entry(_CHECK_KEY, f"{hashlib.sha256(body).hexdigest()} {header_size:08}".encode())


def _binary_entry(key: bytes, content: bytes) -> bytes:
    return _entry(key, b"<%b>" % base64.b64encode(content))


def _find_binary(blob: bytes, key: bytes) -> bytes | None:
    # Up to five bytes of length lie between the key and the value.
    found = re.search(re.escape(key) + rb"\x12.{1,5}?<([\w+/=]+)>", blob, re.DOTALL)
    return base64.b64decode(found[1]) if found else None


def _entry(key: bytes, value: bytes) -> bytes:
    return _field(_METADATA_PROPS, _field(_KEY, key) + _field(_VALUE, value))


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited protobuf field."""
    start, size = [number << 3 | 2], len(content)
    while size > 0x7F:
        start.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*start, size]) + content
