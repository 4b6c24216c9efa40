"""The one format of episodes, policies, checkpoints and messages: safetensors with a JSON header.

The header names the kind of content and the format version. Its id is a hash of everything else, so it
is unique, repeats when a seeded run repeats, and shows any damage.

The safetensors library reads the arrays. The header is read here, since the library gives it only for a whole file
on disk, and messages are bytes.
"""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError

from robot_rl.core.errors import DataError

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2 << 30
_MAX_HEADER_BYTES = 1 << 20
_METADATA_KEY = "robot_rl"


@dataclass(frozen=True)
class Container:
    """Checked content."""

    kind: str
    id: str
    header: dict[str, Any]
    arrays: dict[str, NDArray]


def pack(kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> tuple[str, bytes]:
    """Return the content's id and its bytes."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    content_id = _hash(kind, header, arrays)
    envelope = {"format_version": FORMAT_VERSION, "kind": kind, "id": content_id, "header": header}
    return content_id, safetensors.numpy.save(arrays, {_METADATA_KEY: json.dumps(envelope, sort_keys=True)})


def unpack(blob: bytes, *kinds: str) -> Container:
    """Check and open bytes from `pack`. Call it inside `reading`."""
    envelope = _envelope(blob, kinds)
    arrays = safetensors.numpy.load(blob)
    if _hash(envelope["kind"], envelope["header"], arrays) != envelope["id"]:
        raise DataError("it is damaged: its content does not match its checksum")
    return Container(envelope["kind"], envelope["id"], envelope["header"], arrays)


def read_bytes(path: Path) -> bytes:
    """A file's content, unless it is too large to be ours. Call it inside `reading`."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise DataError(f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    return path.read_bytes()


def read_header(path: Path, kind: str) -> tuple[str, dict[str, Any]]:
    """A file's id and header, without reading or checking its arrays. Call it inside `reading`."""
    with path.open("rb") as file:
        start = file.read(8)
        envelope = _envelope(start + file.read(min(_header_size(start), _MAX_HEADER_BYTES)), (kind,))
    return envelope["id"], envelope["header"]


def check_size(path: Path) -> None:
    """Refuse a file that is not as long as its header says. Call it inside `reading`, after `read_header`."""
    with path.open("rb") as file:
        size = _header_size(file.read(8))
        entries = json.loads(file.read(size))
    ends = [entry["data_offsets"][1] for name, entry in entries.items() if name != "__metadata__"]
    expected, found = 8 + size + max(ends, default=0), path.stat().st_size
    if found != expected:
        raise DataError(f"it is damaged or cut short: it has {found} bytes, and should have {expected}")


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Turn any fault in what is being read into one `DataError` that names `source`."""
    try:
        yield
    except DataError as error:
        raise DataError(f"Cannot read {source}: {error}.") from error
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror}.") from error
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise DataError(f"Cannot read {source}: its header has no valid '{field}'.") from error
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"Cannot read {source}: it is damaged or cut short ({error}).") from error


def json_lines(content: bytes, check: Callable[[Any], Any] = lambda value: value) -> list[Any]:
    """What `check` makes of each line that is not blank. Raises `DataError`, naming the first line at fault."""
    values = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            values += [check(json.loads(line))] if line.strip() else []
        except DataError as error:
            raise DataError(f"its line {number} is refused. {error}") from error
        except ValueError as error:
            raise DataError(f"its line {number} is damaged, or is not one JSON value") from error
    return values


def check_version(version: int) -> None:
    """Refuse content from a later release."""
    if version > FORMAT_VERSION:
        raise DataError(f"its format is version {version}, newer than {FORMAT_VERSION}; upgrade robot_rl")


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash at any moment, `path` holds either all of `content` or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.partial")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        temporary.unlink(missing_ok=True)  # on a full disk it would hold the last of the space
        raise
    temporary.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def _header_size(blob: bytes) -> int:
    return int.from_bytes(blob[:8], "little")


def _envelope(blob: bytes, kinds: tuple[str, ...]) -> dict[str, Any]:
    size = _header_size(blob)
    if not 0 < size <= min(_MAX_HEADER_BYTES, len(blob) - 8):
        raise DataError("it is damaged, or is not a safetensors file")
    metadata = dict(json.loads(blob[8 : 8 + size])).get("__metadata__") or {}
    if _METADATA_KEY not in metadata:
        raise DataError("it was not written by robot_rl")
    envelope = json.loads(metadata[_METADATA_KEY])
    check_version(envelope["format_version"])
    if envelope["kind"] not in kinds:
        raise DataError(f"its kind is '{envelope['kind']}', not '{kinds[0]}'")
    return envelope


def _hash(kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> str:
    digest = hashlib.sha256(json.dumps([kind, header], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode())
        digest.update(arrays[name].data)
    return digest.hexdigest()[:20]
