"""Writes a LeRobot dataset of version 3.0, with PyArrow and PyAV. LeRobot's own writer needs torch, and pins it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from robot_rl.core.episode import Episode
from robot_rl.core.moments import moments_of
from robot_rl.core.settings import flatten
from robot_rl.core.spec import STATE, Spec
from robot_rl.data.embodiment import Embodiment, Picture
from robot_rl.data.exporting import statistics
from robot_rl.data.exporting.mp4 import Mp4, pixel_format
from robot_rl.data.exporting.sidecar import write_sidecar

STATE_COLUMN = "observation.state"
_DATA = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_VIDEO = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_FILES_IN_A_CHUNK = 1000
# LeRobot finds a frame by a float32 time, to within 1e-4 s, which holds only early in a file.
_SECONDS_IN_A_FILE = 400
_AXES = ("x", "y", "z", "rx", "ry", "rz")
# LeRobot reads a task's text from the index of a pandas table.
_PANDAS_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": numpy_kind, "metadata": None}
        for name, kind, numpy_kind in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def own_terms(spec: Spec) -> Embodiment:
    """Our state, views and actions, under LeRobot's names."""
    pictures = {f"observation.images.{name}": Picture(name, spec.cameras[name].shape[:2]) for name in spec.camera_names}
    return Embodiment(spec, {STATE_COLUMN: (STATE,)}, pictures)


def write_lerobot(
    root: Path, terms: Embodiment, episodes: Iterable[Episode], unknown: set[str], task: str | None = None
) -> None:
    """A column of what is `unknown` in any episode is left out. `task` is a text in place of their tasks' names."""
    with closing(_Writer(root, terms, unknown, task)) as writer:
        for episode in episodes:
            writer.add(episode)
    writer.write_metadata()


class _Writer:
    def __init__(self, root: Path, terms: Embodiment, unknown: set[str], task: str | None) -> None:
        self._root, self._terms, self._spec, self._unknown, self._task = root, terms, terms.spec, unknown, task
        self._cameras = {key: picture.size for key, picture in terms.pictures.items() if picture.size}
        own = own_terms(terms.spec)
        self._is_own = (terms.vectors, terms.pictures, terms.actions) == (own.vectors, own.pictures, own.actions)
        self._open, self._files, self._in_file, self._frames = ExitStack(), 0, 0, 0
        self._tasks: dict[str, int] = {}
        self._rows: list[dict[str, Any]] = []
        self._numbers: dict[str, list[NDArray]] = defaultdict(list)
        self._pixels = {key: np.zeros((3, 256), np.int64) for key in self._cameras}

    def add(self, episode: Episode) -> None:
        steps, index, rate_hz = episode.info.steps, len(self._rows), self._spec.rate_hz
        moments, task = list(moments_of(episode))[:-1], self._task or episode.info.task
        inputs = [self._terms.inputs(moment) for moment in moments]
        columns = {key: np.stack([each[key] for each in inputs]) for key in self._terms.vectors}
        columns["action"] = self._terms.recorded_actions(moments, episode.actions)
        columns |= self._marks_and_indices(episode, task)
        table = pa.table({name: _to_arrow(values) for name, values in columns.items()})
        if not self._files or self._in_file + steps > _SECONDS_IN_A_FILE * rate_hz:
            self._next_files(table.schema)
        self._table.write_table(table)
        row: dict[str, Any] = {"episode_index": index, "tasks": [task], "length": steps}
        row |= {"dataset_from_index": self._frames, "dataset_to_index": self._frames + steps}
        row |= {f"data/{name}": number for name, number in self._place.items()}
        stats = {name: statistics.of_numbers(values) for name, values in columns.items()}
        for key in self._cameras:
            frames = np.stack([each[key] for each in inputs])
            self._videos[key].add(frames)
            span = {"from_timestamp": self._in_file / rate_hz, "to_timestamp": (self._in_file + steps) / rate_hz}
            row |= {f"videos/{key}/{name}": value for name, value in (self._place | span).items()}
            self._pixels[key] += (counts := statistics.histogram(frames))
            stats[key] = statistics.of_pixels(counts, steps)
        row |= {f"stats/{key}/{name}": value for key in stats for name, value in stats[key].items()}
        self._rows.append(row | {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0})
        for name, values in columns.items():
            self._numbers[name].append(values)
        self._frames, self._in_file = self._frames + steps, self._in_file + steps
        if self._is_own:
            write_sidecar(self._root, index, episode)

    def close(self) -> None:
        self._open.close()

    def write_metadata(self) -> None:
        meta, rate_hz = self._root / "meta", self._spec.rate_hz
        (meta / "episodes" / "chunk-000").mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(self._rows), meta / "episodes" / "chunk-000" / "file-000.parquet")
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        pq.write_table(tasks.replace_schema_metadata({"pandas": json.dumps(_PANDAS_INDEX)}), meta / "tasks.parquet")
        stats = {name: statistics.of_numbers(np.concatenate(parts)) for name, parts in self._numbers.items()}
        stats |= {key: statistics.of_pixels(counts, self._frames) for key, counts in self._pixels.items()}
        (meta / "stats.json").write_text(json.dumps(stats, indent=1))
        fps = int(rate_hz) if rate_hz == int(rate_hz) else rate_hz
        info = {
            "codebase_version": "v3.0",
            "robot_type": None,
            "fps": fps,
            "total_episodes": len(self._rows),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_IN_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "splits": {"train": f"0:{len(self._rows)}"},
            "data_path": _DATA,
            "video_path": _VIDEO if self._cameras else None,
            "features": self._features(fps),
        }
        (meta / "info.json").write_text(json.dumps(info, indent=1))

    def _marks_and_indices(self, episode: Episode, task: str) -> dict[str, NDArray]:
        info, frames = episode.info, np.arange(episode.info.steps)
        optional = {
            "reward": {"next.reward": episode.rewards},
            "success": {"next.success": (frames == frames[-1]) & info.success},
            "takeovers": {"complementary_info.is_intervention": episode.takeovers},
        }
        return {
            **{key: values for name in optional if name not in self._unknown for key, values in optional[name].items()},
            "next.done": frames == frames[-1],
            "timestamp": (frames / self._spec.rate_hz).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full_like(frames, len(self._rows)),
            "index": self._frames + frames,
            "task_index": np.full_like(frames, self._tasks.setdefault(task, len(self._tasks))),
        }

    def _next_files(self, schema: pa.Schema) -> None:
        self._open.close()
        self._place = dict(zip(("chunk_index", "file_index"), divmod(self._files, _FILES_IN_A_CHUNK), strict=True))
        self._files, self._in_file, self._videos = self._files + 1, 0, {}
        path = self._root / _DATA.format(**self._place)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._table = self._open.enter_context(pq.ParquetWriter(path, schema, write_page_checksum=True))
        for key, size in self._cameras.items():
            path = self._root / _VIDEO.format(video_key=key, **self._place)
            # Training reads frames in random order, so keyframes are as close as in LeRobot's own files.
            video = Mp4(path, *size, self._spec.rate_hz, keyframes=2)
            self._videos[key] = self._open.enter_context(closing(video))

    def _features(self, fps: float) -> dict[str, Any]:
        names = _value_names(self._terms)
        features: dict[str, dict[str, Any]] = {
            key: {"dtype": str(first.dtype), "shape": list(first.shape[1:] or [1]), "names": names.get(key)}
            for key, (first, *_) in self._numbers.items()
        }
        for key, size in self._cameras.items():
            height, width, channels = shape = (*size, 3)
            video = {"height": height, "width": width, "channels": channels, "fps": fps, "is_depth_map": False}
            video |= {"codec": "h264", "pix_fmt": pixel_format(height, width)}  # type: ignore[dict-item]
            described = flatten({"video": video, "has_audio": False})
            features[key] = {"dtype": "video", "shape": shape, "names": ["height", "width", "channels"]}
            features[key]["info"] = described
        return features


def _to_arrow(values: NDArray) -> pa.Array:
    """LeRobot stores a feature of one value as a scalar."""
    flat = pa.array(values.ravel())
    return flat if values.size == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _value_names(terms: Embodiment) -> dict[str, list[str] | None]:
    state, action = _own_names(terms.spec) if terms.spec.arms else (None, None)
    names = {key: state if parts == (STATE,) else terms.names_of(*parts) for key, parts in terms.vectors.items()}
    grip = ["gripper"] if terms.spec.grip_columns else []
    return names | {"action": action if terms.actions == "own" else terms.names_of(terms.actions, *grip)}


def _own_names(spec: Spec) -> tuple[list[str], list[str]]:
    state, action = [], []
    for name, arm in sorted(spec.arms.items()):
        state += [f"{name}.{part}.{axis}" for part in ("pose", "twist", "wrench") for axis in _AXES]
        action += [f"{name}.{axis}" for axis in _AXES]
        if arm.gripper:
            state.append(f"{name}.opening")
            action.append(f"{name}.gripper")
    if spec.two_way:
        state.append("backward")
    return state, action
