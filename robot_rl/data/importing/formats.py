"""Finds out which format a path holds."""

from dataclasses import dataclass
from pathlib import Path

from robot_rl.core.errors import DataError

DEMO_BUFFER = "demo_buffer"
_READERS = {"serl": "serl", "lerobot": "lerobot", "rosbag2": "bag", "minari": "minari", "npz": "npz"}
_BY_SUFFIX = {".pkl": "serl", ".pickle": "serl", ".mcap": "rosbag2", ".db3": "rosbag2"}
_PACKED_BAGS = (".mcap.zstd", ".db3.zstd")
_PICKLE_STARTS = tuple(b"\x80" + bytes([protocol]) for protocol in range(2, 6))
_MAX_DEPTH, _MAX_ENTRIES = 3, 20_000
_KNOWN = "a SERL pickle, a LeRobot dataset, a rosbag2 or a Minari dataset"


@dataclass(frozen=True)
class Source:
    """One pickle, dataset or bag."""

    format: str
    path: Path

    @property
    def reader(self) -> str:
        """The module whose `read` takes it. It is imported late, since most need a library of their own."""
        return f"{__package__}.{_READERS[self.format]}"


def find_sources(path: Path) -> list[Source]:
    """The source at `path`, or else those below it, in the order of their names. All are of one format."""
    sources = [_file(path)] if path.is_file() else _search(path)
    if len(formats := {source.format: source.path for source in sources}) > 1:
        listed = " and ".join(f"{name} ({example})" for name, example in formats.items())
        raise DataError(f"{path} holds {listed}. Import one format at a time.")
    if not sources:
        raise DataError(f"{path} neither is nor holds {_KNOWN}.")
    # HIL-SERL saves each takeover twice. The SERL reader finds this copy itself, and flags those steps.
    copies = {takeovers_of(source.path) for source in sources}
    return [source for source in sources if source.path.absolute() not in copies]


def takeovers_of(path: Path) -> Path | None:
    """Where a HIL-SERL run keeps the takeovers among the steps in `path`, if that is a file of its buffer."""
    folder = path.absolute().parent
    return folder.with_name(DEMO_BUFFER) / path.name if folder.name == "buffer" else None


def _by_name(path: Path) -> str | None:
    return "rosbag2" if path.name.endswith(_PACKED_BAGS) else _BY_SUFFIX.get(path.suffix)


def _file(path: Path) -> Source:
    if path.name in ("metadata.yaml", "metadata.json", "main_data.hdf5", "info.json"):
        folder = path.parents[1] if path.name == "info.json" else path.parent
        if source := _folder(folder):
            return source
    if path.suffix == ".npz":  # only when it is named: a folder may hold such files for any purpose
        return Source("npz", path)
    with path.open("rb") as file:
        start = file.read(8)
    if found := _by_name(path) or (start.startswith(_PICKLE_STARTS) and "serl"):
        return Source(found, path)
    if start.startswith(b"#ROSBAG"):
        raise DataError(f"{path} is not {_KNOWN}. It is a ROS 1 bag, which rosbags-convert turns into a rosbag2.")
    raise DataError(f"{path} is not {_KNOWN}.")


def _folder(folder: Path) -> Source | None:
    """A dataset is known by any of its parts, so that the reader can name the one that is missing."""
    if (folder / "meta" / "info.json").exists() or (folder / "data" / "chunk-000").is_dir():
        return Source("lerobot", folder)
    if (folder / "metadata.yaml").exists():
        return Source("rosbag2", folder)
    for data in (folder / "data", folder):
        described = data.name == "data" and (data / "metadata.json").exists()
        if described or (data / "main_data.hdf5").exists() or any(data.glob("0/part-0.*")):
            return Source("minari", data)
    return None


def _search(top: Path) -> list[Source]:
    sources, waiting, seen = [], [(top, 0)], 0
    while waiting:
        path, depth = waiting.pop()
        if not path.is_dir():
            if (found := _by_name(path)) and (path.is_file() or not path.exists()):  # a broken link is named later
                sources.append(Source(found, path))
        elif source := _folder(path):
            sources.append(source)
        elif depth < _MAX_DEPTH:
            # Names that start with a dot are unfinished writes, or the resource forks that macOS adds.
            inner = sorted((each for each in path.iterdir() if not each.name.startswith(".")), reverse=True)
            if (seen := seen + len(inner)) > _MAX_ENTRIES:
                raise DataError(f"{top} has over {_MAX_ENTRIES:,} files to look through. Name a folder inside it.")
            waiting += [(each, depth + 1) for each in inner]
    return sources
