"""Minari datasets, stored as HDF5, Arrow or Parquet.

Minari's own reader makes the environment that a dataset without spaces names, which runs that dataset's choice of code.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.importing import limits
from robot_rl.data.importing.limits import blaming, require_at_most, require_steps
from robot_rl.data.importing.outcome_names import find_outcomes, refuse_lost_outcomes
from robot_rl.data.importing.recording import Hints, Recording, column, rows
from robot_rl.data.importing.tables import to_numbers
from robot_rl.data.importing.views import ViewCutter, decode_picture, require_frame_size

_Leaves = Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]
_log = logging.getLogger(__name__)


def read(folder: Path, hints: Hints) -> Iterator[Recording]:
    """`folder` is the dataset's `data`."""
    hdf5, described = folder / "main_data.hdf5", folder / "metadata.json"
    if hdf5.is_file() and not described.exists():  # before Minari 0.5, it is in the file itself
        with blaming(hdf5), h5py.File(hdf5, "r", locking=False) as file:
            if "observation_space" not in file.attrs:
                limits.require_files([described])
            layout = _Layout({"data_format": "hdf5", **file.attrs})
    else:
        with blaming(described):
            layout = _Layout(json.loads(limits.read_metadata(described)))
    if layout.storage == "hdf5":
        with blaming(hdf5), h5py.File(hdf5, "r", locking=False) as file:
            _keep_cache_small(file)
            for index in range(layout.episodes):
                yield layout.recording(hdf5, _Hdf5Episode(file, f"episode_{index}"), hints)
        return
    paths = [folder / str(index) / f"part-0.{layout.storage}" for index in range(layout.episodes)]
    with blaming(folder):
        limits.require_files(paths)
    for path in paths:
        with blaming(path):
            yield layout.recording(path, _ArrowEpisode(path), hints)


def _keep_cache_small(file: h5py.File) -> None:
    """HDF5 would keep the index of every episode that was read."""
    config = file.id.get_mdc_config()
    config.set_initial_size, config.initial_size, config.min_size, config.max_size = True, 1 << 17, 1 << 17, 1 << 17
    file.id.set_mdc_config(config)


class _Hdf5Episode:
    def __init__(self, file: h5py.File, name: str) -> None:
        self._group = _child(file, name)
        self.steps = len(self.values(("rewards",)))
        self.seed = self._group.attrs.get("seed")

    def values(self, path: tuple[str, ...]) -> Any:
        """Rows that are read only when they are indexed."""
        node = self._group
        for name in path:
            node = _child(node, name if name in node else f"_index_{name}" if name.isdigit() else name)
        if node.external or node.is_virtual:
            raise DataError(f"'{node.name}' points to another file")
        return node

    def numbers(self, path: tuple[str, ...], count: int) -> np.ndarray:
        values, name = self.values(path), "/".join(path)
        require_at_most(values.size // count, limits.MAX_VALUES, f"values in each '{name}'")
        return rows(values[()], count, name)

    def frames(self, path: tuple[str, ...], shape: list[int]) -> Iterator[np.ndarray]:
        values = self.values(path)
        if len(values) != self.steps + 1 or values.size > len(values) * 3 * limits.MAX_SIDE**2:
            raise DataError(f"'{values.name}' has the shape {values.shape}, in an episode of {self.steps} steps")
        block = values.chunks[0] if values.chunks else 1  # a chunk spans many frames, and is read whole
        block = max(1, min(block, (64 << 20) * len(values) // values.size))
        for start in range(0, len(values), block):
            for row in values[start : start + block]:
                yield row if list(row.shape) == shape else decode_picture(row.tobytes())

    def infos(self) -> dict[str, np.ndarray]:
        infos = _child(self._group, "infos") if "infos" in self._group else {}
        found = {name: _child(infos, name) for name in infos}
        scalars = [
            name
            for name, node in found.items()
            if isinstance(node, h5py.Dataset) and node.shape[1:] in ((), (1,)) and node.ndim
        ]
        numeric = [name for name in scalars if found[name].dtype.kind in "biuf"]
        return {name: _by_step(found[name][-self.steps :], self.steps) for name in numeric}


def _by_step(values: Any, steps: int) -> np.ndarray:
    """(T,), from the last values. `infos` may begin with that of the reset, or have a key only at the end."""
    last = np.ravel(values)[-steps:]
    return np.append(np.zeros(steps - len(last)), last)


def _child(group: Any, name: str) -> Any:
    link = group.get(name, getlink=True)
    if not isinstance(link, h5py.HardLink):
        raise DataError(f"'{name}' " + ("points elsewhere" if link else f"is missing from '{group.name}'"))
    return group[name]


class _ArrowEpisode:
    """Every column has T + 1 rows. The last is padding in those that have one for each step."""

    def __init__(self, path: Path) -> None:
        require_at_most(path.stat().st_size, 2 * limits.MAX_EPISODE_BYTES, "bytes in one episode")
        with path.open("rb") as file:
            is_arrow = path.suffix == ".arrow"
            self._table = (
                pa.ipc.open_file(file).read_all() if is_arrow else pq.ParquetFile(file).read(use_threads=False)
            )
        self._table.validate(full=True)
        self.steps, described = self._table.num_rows - 1, path.with_name("metadata.json")
        with blaming(described):
            self.seed = json.loads(limits.read_metadata(described)).get("seed")

    def values(self, path: tuple[str, ...]) -> Any:
        values = self._table[path[0]].combine_chunks()
        for name in path[1:]:
            values = values.field(name)
        return values

    def numbers(self, path: tuple[str, ...], count: int) -> np.ndarray:
        name = "/".join(path)
        return rows(to_numbers(self.values(path)[:count], name), count, name)

    def frames(self, path: tuple[str, ...], shape: list[int]) -> Iterator[np.ndarray]:
        values = self.values(path)
        if pa.types.is_binary(values.type):
            return (decode_picture(value.as_py()) for value in values)
        return iter(to_numbers(values, "/".join(path)).reshape(len(values), *shape))

    def infos(self) -> dict[str, np.ndarray]:
        if "infos" not in self._table.column_names:
            return {}
        infos = {}
        for name in (field.name for field in self._table["infos"].type):
            cells = self.values(("infos", name)).to_pylist()
            cells = [cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in cells]
            if isinstance(cells[-1], int | float):
                infos[name] = _by_step([cell or 0 for cell in cells], self.steps)
        return infos


class _Layout:
    """What the metadata says of every episode."""

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self.storage, self.episodes = metadata["data_format"], int(metadata["total_episodes"])
        if self.storage not in ("hdf5", "arrow", "parquet"):
            raise DataError(f"its data_format is '{self.storage}', not hdf5, arrow or parquet")
        require_at_most(self.episodes, limits.MAX_EPISODES, "episodes")
        # Only the id is read. Making the environment would run whatever code the file names.
        self._environment = json.loads(metadata["env_spec"])["id"] if metadata.get("env_spec") else None
        self._actions = [path for path, _ in _leaves(json.loads(metadata["action_space"]), ("actions",))]
        self._cameras: dict[str, tuple[tuple[str, ...], list[int]]] = {}
        self._vectors: dict[str, tuple[str, ...]] = {}
        for path, space in _leaves(json.loads(metadata["observation_space"]), ("observations",)):
            name, shape = "_".join(path[1:]), space.get("shape", [])
            if space.get("dtype") == "uint8" and len(shape) == 3 and shape[2] == 3:
                require_frame_size(*shape[:2])
                self._cameras[name or "image"] = (path, shape)
            elif space["type"] == "Text" or (len(shape) > 1 and np.prod(shape) >= 32 * 32):
                _log.warning("'%s' is neither a vector nor an RGB image, and is left out.", "/".join(path))
            else:
                self._vectors[name or STATE] = path

    def recording(self, path: Path, episode: _Hdf5Episode | _ArrowEpisode, hints: Hints) -> Recording:
        require_steps(steps := episode.steps)
        cutter = ViewCutter(hints.views, self._cameras, steps + 1)
        for camera in cutter.cameras:
            for frame in episode.frames(*self._cameras[camera]):
                cutter.add(camera, frame)
        rewards, terminations, truncations = (
            column(episode.numbers((name,), steps), steps, name) for name in ("rewards", "terminations", "truncations")
        )
        infos = episode.infos()
        vectors = {name: episode.numbers(leaf, steps + 1) for name, leaf in self._vectors.items()}
        actions = np.hstack([episode.numbers(leaf, steps) for leaf in self._actions])
        per_step = {"rewards": rewards, **{f"infos.{key}": values for key, values in infos.items()}}
        settled = {*find_outcomes(per_step), *hints.settled_outcomes}
        refuse_lost_outcomes([key for key, values in per_step.items() if values.any()], settled)
        flags = hints.own_flags(per_step)
        return Recording(
            path,
            vectors,
            cutter,
            actions,
            rewards,
            successes=flags.get("success"),
            reward_is_verdict=False,  # CartPole pays 1 for every step
            columns={**vectors, "actions": actions, **{name: values[:, None] for name, values in per_step.items()}},
            takeovers=flags.get("takeover"),
            terminated=bool(terminations[-1]),
            cut_short=not (terminations[-1] or truncations[-1]),
            flags={key: values != 0 for key, values in infos.items()},
            task=self._environment,
            environment=self._environment,
            seed=int(episode.seed) if str(episode.seed).isdigit() else None,
        )


def _leaves(space: Mapping[str, Any], path: tuple[str, ...]) -> _Leaves:
    inner = space.get("subspaces")
    if inner is None:
        yield path, space
        return
    for name in sorted(inner) if isinstance(inner, dict) else range(len(inner)):
        yield from _leaves(inner[name], (*path, str(name)))
