"""Episodes on disk: one file each, never changed once written."""

import fcntl
import json
import logging
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import DataError, unknown_choice
from robot_rl.core.settings import ROS_NAME
from robot_rl.data import container

KIND = "episode"
_ARRAYS = ("actions", "rewards", "takeovers", "timestamps")
_MARKS, _MARK_START = "marks.jsonl", b'{"id": "'
DISCARD, FALSE_SUCCESS, RESTORE, NOTE, TRIAL = _KINDS = ("discard", "false_success", "restore", "note", "trial")
_VIDEO = "video/"  # the start of an extra's name: (T + 1, 2), the size and CRC-32 of each frame of a video
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredEpisode:
    """An episode's file and header."""

    id: str
    path: Path
    info: EpisodeInfo

    @classmethod
    def at(cls, path: Path) -> "StoredEpisode":
        """Read the header alone."""
        with container.reading(path):
            episode_id, header = container.read_header(path, KIND)
            return cls(episode_id, path, EpisodeInfo.model_validate(header))

    def load(self) -> Episode:
        """Read and check the whole file. Raises `DataError`, naming it, if it is damaged."""
        with container.reading(self.path):
            return to_episode(container.unpack(container.read_bytes(self.path), KIND))

    def load_with_videos(self, required: bool) -> Episode:
        """`load`, with the uncropped videos that lie beside the file. A damaged one raises `DataError`."""
        episode, videos = self.load(), {}
        for key, index in episode.extras.items():
            source = key.removeprefix(_VIDEO)
            if key.startswith(_VIDEO) and re.fullmatch(ROS_NAME, source):
                path = _video_path(self.path, source)
                if required or path.exists():
                    videos[source] = _read_video(path, index)
        return replace(episode, videos=videos)

    def size(self) -> int:
        """In bytes, with the videos that lie beside it."""
        videos = (
            _video_path(self.path, source) for source in set(map(self.info.spec.source_of, self.info.spec.cameras))
        )
        return self.path.stat().st_size + sum(path.stat().st_size for path in videos if path.exists())

    def delete(self) -> None:
        """Take back an `EpisodeStore.add` that nothing refers to yet."""
        for path in [self.path, *self.path.parent.glob(_video_path(self.path, "*").name)]:
            path.unlink(missing_ok=True)


def _video_path(episode: Path, source: str) -> Path:
    return episode.with_suffix(f".{source}.mjpeg")


def _video_index(frames: list[bytes]) -> np.ndarray:
    return np.array([(len(frame), zlib.crc32(frame)) for frame in frames], np.int64)


def _read_video(path: Path, index: np.ndarray) -> list[bytes]:
    """Split by the episode's own index, so that each JPEG frame keeps its bytes and is checked."""
    with container.reading(path):
        blob, ends = container.read_bytes(path), np.cumsum(index[:, 0])
        frames = [blob[end - size : end] for end, size in zip(ends, index[:, 0], strict=True)]
        if not np.array_equal(_video_index(frames), index):
            raise DataError("it is damaged: its frames do not match the episode's checksums")
        return frames


def pack_episode(episode: Episode, kind: str = KIND) -> tuple[str, bytes]:
    """The episode's id and its file's bytes. No store opens another `kind`."""
    arrays = {name: getattr(episode, name) for name in _ARRAYS}
    arrays |= {f"observations/{name}": array for name, array in episode.observations.items()}
    arrays |= {f"extras/{name}": array for name, array in episode.extras.items()}
    arrays |= {f"extras/{_VIDEO}{source}": _video_index(frames) for source, frames in episode.videos.items()}
    return container.pack(kind, episode.info.model_dump(mode="json"), arrays)


def to_episode(content: container.Container) -> Episode:
    """The inverse of `pack_episode`, after `container.unpack`."""
    arrays = content.arrays

    def group(prefix: str) -> dict:
        return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

    return Episode(
        info=EpisodeInfo.model_validate(content.header),
        observations=group("observations/"),
        extras=group("extras/"),
        videos={},
        **{name: arrays[name] for name in _ARRAYS},
    )


def _whole_lines(content: bytes) -> bytes:
    """Without a last line that a crash cut short. One that was typed, and lacks only its newline, stays."""
    last = content.splitlines(keepends=True)[-1] if content else b""
    written = last.rstrip(b"\0")  # a file system may pad what it lost
    is_ours = written.startswith(_MARK_START) or _MARK_START.startswith(written)
    is_whole = last.endswith((b"\n", b"\r")) or last.rstrip(b", \t").endswith(b"}")
    return content.removesuffix(last) if is_ours and not is_whole else content


def _checked_mark(record: Any) -> dict[str, Any]:
    """People edit these lines, and one that is passed over would leave a bad episode in."""
    if not (isinstance(record, dict) and {"id", "mark"} <= record.keys()):
        raise DataError(f'It should be of the form {{"id": "ID", "mark": "{DISCARD}"}}')
    if record["mark"] not in _KINDS:
        raise DataError(str(unknown_choice("mark", str(record["mark"]), _KINDS)).rstrip("."))
    if record["mark"] == RESTORE and "revision" not in record:
        raise DataError("A line alone restores nothing. Delete it, and restore the episode in robot-rl browse")
    return {**record, "id": str(record["id"])}


class EpisodeStore:
    """A folder of episodes. A discard or a false success is a line in `marks.jsonl` that names the episode's id."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, episode: Episode) -> StoredEpisode:
        """Write the episode and sync it to disk."""
        episode_id, blob = pack_episode(episode)
        info = episode.info
        path = self.folder / f"{info.purpose}-{info.index:06d}-{episode_id}.safetensors"
        # The episode goes last, so that it never lacks its videos.
        for source, frames in episode.videos.items():
            container.write_atomically(_video_path(path, source), b"".join(frames))
        container.write_atomically(path, blob)
        return StoredEpisode(episode_id, path, info)

    def episodes(self, with_discarded: bool = False) -> list[StoredEpisode]:
        """Demos first, then in the order of their indices. A copied file counts once."""
        left_out = set() if with_discarded else self.discarded()
        unique = {stored.id: stored for stored in map(StoredEpisode.at, self.paths())}
        return [stored for stored in unique.values() if stored.id not in left_out]

    def paths(self) -> list[Path]:
        """Every episode's file, unread."""
        # Names that start with a dot are unfinished writes, or the resource forks that macOS adds.
        return sorted(path for path in self.folder.glob("*.safetensors") if not path.name.startswith("."))

    def discard(self, episode_id: str) -> None:
        """Leave an episode out from now on. Its file stays."""
        self.mark(episode_id, DISCARD)

    def mark(self, episode_id: str, mark: str, **details: object) -> None:
        """Append a record about an episode, and sync it to disk."""
        self.mark_together([{"id": episode_id, "mark": mark, **details}])

    def mark_together(self, records: Sequence[Mapping[str, object]]) -> None:
        """Append all of the records, or none if the disk refuses. Each begins with its `id`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / _MARKS).open("a+b", buffering=0) as marks:
            fcntl.flock(marks, fcntl.LOCK_EX)  # the episode browser appends too
            marks.seek(0)
            content = _whole_lines(marks.readall())
            marks.truncate(len(content))
            lines = b"\n" if content and not content.endswith(b"\n") else b""
            lines += b"".join(json.dumps(record).encode() + b"\n" for record in records)
            try:
                while lines:
                    lines = lines[marks.write(lines) :]
                os.fsync(marks.fileno())
            except OSError:
                marks.truncate(len(content))
                raise

    def discarded(self) -> set[str]:
        """The ids that are left out. A false success is, since its file holds a reward that it did not earn."""
        return self._marked(DISCARD, FALSE_SUCCESS)

    def left_out(self) -> list[StoredEpisode]:
        """The episodes whose ids are `discarded`."""
        ids = self.discarded()
        return [stored for stored in self.episodes(with_discarded=True) if stored.id in ids] if ids else []

    def false_success_ids(self) -> set[str]:
        """Those that the operator marked so, and did not discard as well."""
        return self._marked(FALSE_SUCCESS) - self._marked(DISCARD)

    def false_successes(self) -> list[StoredEpisode]:
        """The episodes of `false_success_ids`."""
        ids = self.false_success_ids()
        return [stored for stored in self.episodes(with_discarded=True) if stored.id in ids] if ids else []

    def marks_size(self) -> int:
        """It grows with each mark, whoever makes it."""
        path = self.folder / _MARKS
        return path.stat().st_size if path.exists() else 0

    def marks(self) -> list[dict[str, Any]]:
        """Every record, oldest first. Each has an `id` and a `mark`."""
        path = self.folder / _MARKS
        if not path.exists():
            return []
        with container.reading(path):
            return container.json_lines(_whole_lines(container.read_bytes(path)), _checked_mark)

    def warn_of_stray_marks(self) -> None:
        """A mistyped id leaves its episode in, as a line for a file that was since deleted leaves nothing out."""
        if ids := self.discarded():
            for episode_id in sorted(ids - {stored.id for stored in self.episodes(with_discarded=True)}):
                _log.warning(
                    "%s leaves out '%s', which is no episode there. An id is the last part of a file's name, "
                    "without .safetensors. Correct that line, or delete it.",
                    *(self.folder / _MARKS, episode_id),
                )

    def _marked(self, *kinds: str) -> set[str]:
        return {mark["id"] for mark in self.marks() if mark["mark"] in kinds}
