"""Opens a bag as rosbag2 leaves it: split, compressed, converted, or unfinished by a recorder that was killed."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PosixPath
from urllib.parse import quote

from rosbags.rosbag2 import Reader, ReaderError

from robot_rl.core.errors import DataError
from robot_rl.data.importing.limits import blaming, read_metadata

_METADATA = "metadata.yaml"
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_SPLIT_NANOSECONDS = 0.5e9  # between the files of one recording; starting another takes longer


class _UriPath(PosixPath):
    """rosbags formats a path into SQLite's URI as it is, where '#', '?' and '%' would mean something else."""

    def __format__(self, _: str) -> str:
        return quote(bytes(self))


@contextmanager
def open_bag(path: Path) -> Iterator[Reader]:
    """`path` is a bag's folder, or its only file. Any fault while it is open names the file at fault."""
    with blaming(path):
        if path.is_dir():
            with blaming(path / _METADATA):
                read_metadata(path / _METADATA)  # for its limit
        elif path.suffix == ".zstd":
            raise DataError(f"it is compressed. {_whole_bag(path)}, or unpack it with unzstd")
        for file in _files(path):
            _require_no_log(file)
        try:
            with _opened(path) as reader:
                if not path.is_dir():
                    _require_unsplit(path, reader)
                yield reader
        except DataError:
            raise
        except Exception:
            if path.is_dir():
                _blame_a_file(path)
            raise


def read_messages(reader: Reader, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
    """The topic, the recorder's time in ns, and the content of each message."""
    # The library drops a topic whose QoS in the metadata is not that in the file, so it is asked for the files' own.
    files = getattr(reader.storage, "storages", [reader.storage])
    connections = [each for file in files for each in file.connections if each.topic in topics]
    for connection, nanoseconds, content in reader.storage.messages(connections):
        if content[:4] == _ZSTD_START:
            raise DataError(f"its messages are compressed, which only its metadata can say. {_whole_bag(reader.path)}")
        yield connection.topic, nanoseconds, content


@contextmanager
def _opened(path: Path) -> Iterator[Reader]:
    with ExitStack() as stack:
        try:
            reader = stack.enter_context(Reader(_UriPath(path)))
        except KeyError as error:
            if error.args != ("unknown",):
                raise
            raise DataError(
                "it has a type whose definition rosbag2 did not find, as with an action's topics, and cannot be "
                "opened. Copy the topics that you need into a new bag, with ros2 bag convert"
            ) from error
        except ReaderError as error:
            if "end magic" in str(error) and not path.is_dir():
                raise DataError("it is cut short, as when its recorder is killed. mcap recover mends it") from error
            if "not supported" in str(error):
                raise DataError(str(error)) from error
            raise
        yield reader


def _files(path: Path) -> list[Path]:
    return sorted([*path.glob("*.mcap"), *path.glob("*.db3")]) if path.is_dir() else [path]


def _whole_bag(file: object) -> str:
    folder = Path(str(file)).parent
    if (folder / _METADATA).exists():
        return f"Give path={folder}"
    return f"Its {_METADATA} is missing: bring that along, or write it with ros2 bag reindex {folder}"


def _require_no_log(file: Path) -> None:
    """The library reads a database without its write-ahead log, and would miss the newest messages."""
    log = file.with_name(f"{file.name}-wal")
    if log.exists() and log.stat().st_size:
        raise DataError(
            f"{log.name} still holds some of its messages, as when its recorder runs or was killed. "
            f"Once that has ended, run: sqlite3 {file} 'PRAGMA wal_checkpoint(TRUNCATE)'"
        )


def _require_unsplit(file: Path, reader: Reader) -> None:
    """Read by itself, a part of a recording would cut an episode in two."""
    if not (numbered := re.fullmatch(r"(.*_)(\d+)", file.stem)):
        return
    for step in (-1, 1):
        other, pause = file.with_stem(f"{numbered[1]}{int(numbered[2]) + step}"), None
        with suppress(Exception), Reader(_UriPath(other)) as neighbour:  # a damaged one is named in its own turn
            pause = neighbour.start_time - reader.end_time if step > 0 else reader.start_time - neighbour.end_time
        if pause is not None and abs(pause) < _SPLIT_NANOSECONDS:
            raise DataError(f"it and {other.name} are parts of one recording. {_whole_bag(file)}")


def _blame_a_file(folder: Path) -> None:
    """The library's errors do not say which file of a bag is the damaged one."""
    for file in _files(folder):
        with blaming(file), _opened(file) as reader:
            deque(reader.messages(), maxlen=0)
    with blaming(folder / _METADATA), Reader(_UriPath(folder)):
        pass
