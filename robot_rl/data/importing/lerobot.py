"""LeRobot datasets, v2 and v3. Row t holds an observation, its action, and the reward that followed.

LeRobot's own reader needs torch, and each of its releases opens only one version.
"""

import logging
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
from robot_rl.data.importing.lerobot_columns import find_roles, short_name
from robot_rl.data.importing.lerobot_index import Entry, Info, read_entries, read_info
from robot_rl.data.importing.lerobot_order import observes_after_action
from robot_rl.data.importing.limits import blaming, require_files, require_steps
from robot_rl.data.importing.recording import Found, Hints, Recording, column, rows
from robot_rl.data.importing.tables import to_numbers
from robot_rl.data.importing.video import Video
from robot_rl.data.importing.views import ViewCutter, ViewOptions, decode_picture

_ROWS_WITH_IMAGES, _ROWS = 16, 1024  # in one batch
_log = logging.getLogger(__name__)


def read(root: Path, hints: Hints) -> Iterator[Found]:
    info = read_info(root)
    entries = read_entries(root, info)
    with blaming(root), closing(_Dataset(root, info, hints)) as dataset:
        dataset.prepare(entries)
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
        self._roles = roles = find_roles(info, hints)
        if roles.left_out:
            _log.warning("These features of %s are left out: %s.", root, ", ".join(roles.left_out))
        self._cameras, self._numbers = roles.cameras, roles.numbers
        self._after_action = False
        self._table: _Table | None = None
        self._videos: dict[str, Video] = {}

    def prepare(self, entries: list[Entry]) -> None:
        """Check that the files which are needed exist, and find out the order within a row."""
        tables = list(dict.fromkeys(entry.table for entry in entries))
        require_files(tables)
        keys = [self._cameras[camera] for camera in ViewCutter(self._hints.views, self._cameras).cameras]
        videos = [entry.videos[key][0] for entry in entries for key in keys if key in entry.videos]
        require_files(videos, "camera=none imports the numbers alone")
        if said := self._hints.columns and self._hints.columns.observed:
            self._after_action = said == "after_action"
        elif entries and not Sidecar.find(self._root, entries[0].index):
            self._find_order(tables)

    def _find_order(self, tables: list[Path]) -> None:
        if (after_action := observes_after_action(tables, self._roles)) is None:
            _log.warning(
                "%s may be from LeRobot's HIL-SERL recorder, which stored the observation after each action before "
                "0.6. Its numbers do not show, so each is taken to be from before. 'observed:' in a map settles it.",
                self._root,
            )
        elif after_action:
            self._after_action = True
            _log.warning(
                "The rows of %s hold the observation after their action, as LeRobot's HIL-SERL recorder wrote them "
                "before 0.6. Each action is paired with the row before, and each episode's first is left out. "
                "'observed: before_action' in a columns= map overrules this.",
                self._root,
            )

    def episode(self, entry: Entry) -> Found:
        count, period, options = entry.length, 1 / self._info.fps, self._hints.views
        sidecar = Sidecar.find(self._root, entry.index)
        # Numbers that were imported as they are can still be given a task, so they take the usual way.
        if sidecar and sidecar.info.lacks("task") and (self._hints.has_task or self._hints.columns):
            sidecar = None
        if sidecar and options.views != {}:
            options = ViewOptions(sidecar.info.spec.cameras)
        cutter = ViewCutter(options, self._cameras, count + 1)
        table = self._read_rows(entry, cutter)
        times = column(table["timestamp"], count, "timestamp")
        if (np.diff(times) < 0).any():
            raise DataError(f"the timestamps of episode {entry.index} run backwards")
        for camera in cutter.cameras:
            if place := entry.videos.get(self._cameras[camera]):
                for frame in self._video(camera, place[0]).frames(place[1] + times, period):
                    cutter.add(camera, frame)
        found = self._recording(entry, table, cutter, times, self._after_action and not sidecar)
        if sidecar:
            return sidecar.complete({STATE: found.vectors[STATE], **cutter.stack()}, found.actions, found.rewards)
        return found

    def _recording(
        self, entry: Entry, table: Mapping[str, NDArray], cutter: ViewCutter, times: NDArray, after_action: bool
    ) -> Recording:
        roles, count = self._roles, entry.length
        columns = {key: rows(values, count, key) for key, values in table.items()}
        observed = {*roles.vectors, *(self._hints.columns.observed_names if self._hints.columns else ())}
        if after_action:
            require_steps(count - 1)
            columns |= {key: values[1:] for key, values in columns.items() if key not in observed}
        else:
            cutter.repeat_last()
            columns |= {key: np.vstack([columns[key], columns[key][-1:]]) for key in observed}
            times = np.append(times, times[-1] + 1 / self._info.fps)
        steps = len(times) - 1
        outcomes = {role: column(columns[key][:steps], steps, key) for role, key in roles.outcomes.items()}
        self._require_one_episode(entry, outcomes)
        flags = self._hints.own_flags({key: outcomes[role] for role, key in roles.outcomes.items()})
        return Recording(
            entry.table,
            {short_name(key): columns[key] for key in roles.vectors},
            cutter,
            np.hstack([columns[key][:steps] for key in roles.actions]),
            outcomes.get("reward"),
            successes=flags.get("success"),
            columns=columns,
            takeovers=flags.get("takeover"),
            timestamps=times,
            rate_hz=self._info.fps,
            task=entry.task,
            unknown=() if after_action else ("last_observation",),
        )

    def _require_one_episode(self, entry: Entry, outcomes: Mapping[str, NDArray]) -> None:
        """Rows after a success are left out, and counted. Those after any other end would be joined to it."""
        done = outcomes.get("done")
        if done is None or not (np.diff(done) < 0).any():
            return
        end = done.argmax()
        if not any(outcomes[role][end] == 1 for role in ("reward", "success") if role in outcomes):
            raise DataError(
                f"episode {entry.index} goes on after '{self._roles.outcomes['done']}' in its row {end}, so it holds "
                "several episodes. Save each as an episode of its own"
            )

    def close(self) -> None:
        for file in filter(None, (self._table, *self._videos.values())):
            file.close()

    def _read_rows(self, entry: Entry, cutter: ViewCutter) -> Mapping[str, NDArray]:
        """The episode's numbers. Images that are stored in the table go to `cutter`."""
        images = {
            name: key for name in cutter.cameras if self._info.features[key := self._cameras[name]].dtype == "image"
        }
        if not self._table or self._table.path != entry.table or self._table.last_episode > entry.index:
            if self._table:
                self._table.close()
            names = [*self._numbers, *images.values()]
            self._table = _Table(entry.table, names, _ROWS_WITH_IMAGES if images else _ROWS)
        parts: dict[str, list[NDArray]] = {key: [] for key in self._numbers}
        count = 0
        for batch in self._table.rows_of(entry.index):
            if (count := count + batch.num_rows) > entry.length:
                break
            for key, pieces in parts.items():
                pieces.append(to_numbers(batch[key], key))
            for camera, key in images.items():
                for image in batch[key].to_pylist():
                    if not image["bytes"]:
                        raise DataError(f"it names the images of '{key}' but does not hold them. Try camera=none")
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
