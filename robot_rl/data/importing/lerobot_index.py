"""The metadata of a LeRobot dataset: which episodes it has, and where their rows and frames are."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from pydantic import BaseModel, Field, ValidationError

from robot_rl.core.errors import DataError
from robot_rl.data.container import json_lines
from robot_rl.data.importing.limits import (
    MAX_EPISODES,
    blaming,
    read_metadata,
    require_at_most,
    require_files,
    require_steps,
)


class Feature(BaseModel):
    dtype: str
    shape: tuple[int, ...]
    info: dict[str, Any] | None = None
    video_info: dict[str, Any] | None = None

    @property
    def is_camera(self) -> bool:
        """Depth maps are not."""
        details = (self.video_info or {}) | (self.info or {})
        depth = any(value for key, value in details.items() if key.endswith("is_depth_map"))
        return self.dtype in ("video", "image") and 3 in self.shape and not depth

    @property
    def is_numeric(self) -> bool:
        return self.dtype.startswith(("float", "int", "uint", "bool"))


class Info(BaseModel):
    """What we use of `meta/info.json`."""

    codebase_version: str
    fps: float = Field(gt=0, le=10_000)
    total_episodes: int
    chunks_size: int = Field(1000, gt=0)
    data_path: str
    video_path: str | None = None
    features: dict[str, Feature]


@dataclass(frozen=True)
class Entry:
    """One episode. `videos` gives each camera's file, and the episode's start in it, in seconds."""

    index: int
    length: int
    task: str | None
    table: Path
    videos: dict[str, tuple[Path, float]]


def read_info(root: Path) -> Info:
    path = root / "meta" / "info.json"
    with blaming(path):
        content = json.loads(read_metadata(path))
        if not str(content["codebase_version"]).startswith(("v2.", "v3.")):
            raise DataError(f"it is of version {content['codebase_version']}, and only v2 and v3 are known")
        try:
            info = Info.model_validate(content)
        except ValidationError as error:
            raise DataError(f"it has no valid '{'.'.join(map(str, error.errors()[0]['loc']))}'") from error
        require_at_most(info.total_episodes, MAX_EPISODES, "episodes")
        return info


def read_entries(root: Path, info: Info) -> list[Entry]:
    is_v2, entries = info.codebase_version.startswith("v2."), []
    lists = root / "meta" / ("episodes.jsonl" if is_v2 else "episodes")
    for path in [lists] if is_v2 else sorted(lists.glob("*/[!.]*.parquet")):
        with blaming(path):
            require_files([path])
            for row in json_lines(read_metadata(path)) if is_v2 else _parquet_rows(path):
                entries.append(_entry(root, info, row, is_v2))
                require_at_most(len(entries), MAX_EPISODES, "episodes or more")
    with blaming(root):
        if (listed := len({entry.index for entry in entries})) != info.total_episodes or listed != len(entries):
            raise DataError(f"{lists} lists {listed} episodes, and meta/info.json counts {info.total_episodes}")
    return entries


def _parquet_rows(path: Path) -> Iterator[Mapping[str, Any]]:
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
        for batch in file.iter_batches(1024, columns=names, use_threads=False):
            batch.validate(full=True)
            yield from batch.to_pylist()


def _entry(root: Path, info: Info, row: Mapping[str, Any], is_v2: bool) -> Entry:
    index, length = int(row["episode_index"]), int(row["length"])
    require_steps(length)

    def place(template: str | None, prefix: str, camera: str = "") -> Path:
        if is_v2:
            numbers = {"episode_index": index, "episode_chunk": index // info.chunks_size}
        else:
            numbers = {name: row[f"{prefix}/{name}"] for name in ("chunk_index", "file_index")}
        return _fill(root, template or "", {**numbers, "video_key": camera})

    videos = {
        key: (place(info.video_path, f"videos/{key}", key), 0.0 if is_v2 else row[f"videos/{key}/from_timestamp"])
        for key, feature in info.features.items()
        if feature.dtype == "video" and feature.is_camera
    }
    return Entry(index, length, next(iter(row.get("tasks") or ()), None), place(info.data_path, "data"), videos)


def _fill(root: Path, template: str, values: Mapping[str, Any]) -> Path:
    """`str.format` would let a file reach into attributes, or ask for a gigabyte of padding."""
    relative = Path(re.sub(r"\{(\w+)(?::(0\dd))?\}", lambda field: format(values[field[1]], field[2] or ""), template))
    if relative.is_absolute() or ".." in relative.parts:
        raise DataError(f"it points outside its folder, to {relative}")
    return root / relative
