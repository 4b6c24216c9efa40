"""What an import refuses, and how it names the file at fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from robot_rl.core.errors import ConfigError, DataError

MAX_EPISODES = 100_000
MAX_STEPS = 100_000
MAX_VALUES = 2_000
"""In one step's state, or its action."""
MAX_CAMERAS = 16
MAX_SIDE = 4096
MAX_EPISODE_BYTES = 1 << 30
"""Of one episode's views and video, which are in memory together."""
MAX_PICKLE_BYTES = 8 << 30
_MAX_METADATA_BYTES = 64 << 20
_MAX_LISTED = 5
_LFS_START = b"version https://git-lfs"


class _BlamedError(DataError):
    """Its message names the file already."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Turn any fault into one `DataError` that names `source`. The innermost use wins."""
    try:
        yield
    except (_BlamedError, ConfigError, ImportError):
        raise
    except DataError as error:
        raise _BlamedError(f"Cannot import {source}: {str(error).rstrip('.')}.") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise _BlamedError(f"Cannot import {source}: {error.strerror or error}.") from error
    except Exception as error:  # on damaged input, the formats' libraries raise nearly every kind
        detail = f"'{error.args[0]}' is missing" if isinstance(error, KeyError) and error.args else str(error)
        detail = " ".join(detail.split())[:200] or type(error).__name__
        raise _BlamedError(f"Cannot import {source}: it is damaged or cut short ({detail}).") from error


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"it has {count:,} {what}, and the limit is {limit:,}")


def require_steps(steps: int) -> None:
    require_at_most(steps, MAX_STEPS, "steps in one episode")
    if steps < 1:
        raise DataError("it has an episode without steps")


def require_files(paths: Sequence[Path], hint: str = "") -> None:
    """Name the files that are missing, before any time is spent on the others. `hint` is a way to do without them."""
    unique = list(dict.fromkeys(paths))
    if missing := [path for path in unique if not path.is_file()]:
        raise DataError(f"it lacks {_listed(missing)}. {hint}".strip())
    if pointers := [path for path in unique if _is_lfs_pointer(path)]:
        raise DataError(f"it has only Git LFS pointers for {_listed(pointers)}. git lfs pull fetches the files")


def _listed(paths: Sequence[Path]) -> str:
    names = ", ".join(map(str, paths[:_MAX_LISTED]))
    return names if len(paths) <= _MAX_LISTED else f"{names}, and {len(paths) - _MAX_LISTED} more"


def _is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_START)) == _LFS_START


def read_metadata(path: Path) -> bytes:
    require_at_most(path.stat().st_size, _MAX_METADATA_BYTES, "bytes of metadata")
    return path.read_bytes()
