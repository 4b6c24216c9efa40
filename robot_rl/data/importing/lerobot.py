"""LeRobot datasets, v2 and v3. Row t holds an observation, its action, and the reward that followed."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.exporting.sidecar import Sidecar
from robot_rl.data.importing.lerobot_index import Entry, Info, read_entries, read_info
from robot_rl.data.importing.limits import MAX_VALUES, blaming, require_at_most
from robot_rl.data.importing.recording import Found, Hints, Recording, column, rows, sparse_success
from robot_rl.data.importing.tables import to_numbers
from robot_rl.data.importing.video import Video
from robot_rl.data.importing.views import ViewCutter, ViewOptions, decode_picture

_OUTCOMES = ("next.reward", "next.success", "complementary_info.is_intervention")
_BOOKKEEPING = ("frame_index", "index", "task_index", "next.done")
_ROWS_WITH_IMAGES, _ROWS = 16, 1024  # in one batch
_log = logging.getLogger(__name__)


def read(root: Path, hints: Hints) -> Iterator[Found]:
    info = read_info(root)
    entries = read_entries(root, info)
    with blaming(root), closing(_Dataset(root, info, hints)) as dataset:
        for entry in entries:
            with blaming(entry.table):
                yield dataset.episode(entry)


class _Table:
    """Reads a file's rows forwards, so that one with many episodes is read once and never whole."""

    def __init__(self, path: Path, names: list[str], batch_rows: int) -> None:
        self.path, self.last_episode = path, -1
        self._file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        self.close = self._file.close
        if missing := set(names) - set(self._file.schema_arrow.names):
            self.close()
            raise DataError(f"it has no column '{min(missing)}'")
        self._batches = self._file.iter_batches(batch_rows, columns=names, use_threads=False)
        self._batch: pa.RecordBatch | None = None

    def rows_of(self, episode: int) -> Iterator[pa.RecordBatch]:
        self.last_episode, begun = episode, False
        while (batch := next(self._batches, None) if self._batch is None else self._batch) is not None:
            places = np.flatnonzero(to_numbers(batch["episode_index"], "episode_index") == episode)
            self._batch = batch
            if len(places):
                begun = True
                yield batch.slice(places[0], places[-1] + 1 - places[0])
            if begun and batch.num_rows - 1 not in places:
                return
            self._batch = None


class _Dataset:
    def __init__(self, root: Path, info: Info, hints: Hints) -> None:
        self._root, self._info, self._hints = root, info, hints
        numeric = sorted(key for key, feature in info.features.items() if feature.is_numeric)
        self._cameras = {_short(key): key for key, feature in info.features.items() if feature.is_camera}
        self._images = [key for key in self._cameras.values() if info.features[key].dtype == "image"]
        self._vectors = sorted((key for key in numeric if key.startswith("observation.")), key=_state_first)
        self._actions = ["action"] if "action" in numeric else [key for key in numeric if key.startswith("action")]
        if not self._actions:
            raise DataError(f"it has no feature 'action'. It has: {', '.join(info.features)}")
        self._numbers = [*self._vectors, *self._actions, *(key for key in _OUTCOMES if key in numeric)]
        for key in self._numbers:
            require_at_most(int(np.prod(info.features[key].shape, dtype=object)), MAX_VALUES, f"values in each '{key}'")
        self._numbers += ["episode_index", "timestamp"]
        if left_out := info.features.keys() - {*self._numbers, *self._cameras.values(), *_BOOKKEEPING}:
            _log.warning("These features of %s are left out: %s.", root, ", ".join(sorted(left_out)))
        self._table: _Table | None = None
        self._videos: dict[str, Video] = {}

    def episode(self, entry: Entry) -> Found:
        steps, period = entry.length, 1 / self._info.fps
        sidecar = Sidecar.find(self._root, entry.index)
        # Numbers that were imported as they are can still be given a task, so they take the usual way.
        if sidecar and sidecar.info.lacks("task") and self._hints.views.views is not None:
            sidecar = None
        options = ViewOptions(sidecar.info.spec.cameras) if sidecar else self._hints.views
        cutter = ViewCutter(options, self._cameras, steps + 1)
        table = self._read_rows(entry, cutter)
        times = column(table["timestamp"], steps, "timestamp")
        if (np.diff(times) < 0).any():
            raise DataError(f"the timestamps of episode {entry.index} run backwards")
        for camera in cutter.cameras:
            if place := entry.videos.get(self._cameras[camera]):
                for frame in self._video(camera, place[0]).frames(place[1] + times, period):
                    cutter.add(camera, frame)
        cutter.repeat_last()
        vectors = {_short(key): rows(table[key], steps, key)[[*range(steps), -1]] for key in self._vectors}
        rewards, successes, takeovers = (column(table[key], steps, key) if key in table else None for key in _OUTCOMES)
        actions = np.hstack([rows(table[key], steps, key) for key in self._actions])
        if sidecar:
            return sidecar.complete({STATE: vectors[STATE], **cutter.stack()}, actions, rewards)
        success = None if rewards is None else sparse_success(rewards)
        return Recording(
            entry.table,
            vectors,
            cutter,
            actions,
            rewards,
            success=success if successes is None else bool(successes[-1]),
            takeovers=takeovers,
            timestamps=np.append(times, times[-1] + period),
            rate_hz=self._info.fps,
            task=entry.task,
            unknown=("last_observation",),
        )

    def close(self) -> None:
        for file in filter(None, (self._table, *self._videos.values())):
            file.close()

    def _read_rows(self, entry: Entry, cutter: ViewCutter) -> Mapping[str, NDArray]:
        """The episode's numbers. Images that are stored in the table go to `cutter`."""
        if not self._table or self._table.path != entry.table or self._table.last_episode > entry.index:
            if self._table:
                self._table.close()
            self._table = _Table(
                entry.table, self._numbers + self._images, _ROWS_WITH_IMAGES if self._images else _ROWS
            )
        parts: dict[str, list[NDArray]] = {key: [] for key in self._numbers}
        count = 0
        for batch in self._table.rows_of(entry.index):
            if (count := count + batch.num_rows) > entry.length:
                break
            for key, pieces in parts.items():
                pieces.append(to_numbers(batch[key], key))
            for camera in (camera for camera in cutter.cameras if self._cameras[camera] in self._images):
                for image in batch[self._cameras[camera]].to_pylist():
                    cutter.add(camera, decode_picture(image["bytes"]))
        if count != entry.length:
            found = count if count < entry.length else "more"
            raise DataError(f"episode {entry.index} should have {entry.length} rows, and has {found}")
        return {key: np.concatenate(pieces) for key, pieces in parts.items()}

    def _video(self, camera: str, path: Path) -> Video:
        if camera in self._videos and self._videos[camera].path != path:
            self._videos.pop(camera).close()
        if camera not in self._videos:
            self._videos[camera] = Video(path)
        return self._videos[camera]


def _short(key: str) -> str:
    return re.sub(r"^observation\.(images\.)?", "", key)


def _state_first(key: str) -> bool:
    return _short(key) != STATE
