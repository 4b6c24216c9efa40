"""NumPy archives with `state`, `action` and `ends`, as Diffusion Policy lays out its data. They hold no images."""

import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.core.spec import STATE
from robot_rl.data.importing.limits import MAX_EPISODE_BYTES, blaming, require_at_most, require_steps
from robot_rl.data.importing.recording import Hints, Recording, rows
from robot_rl.data.importing.views import ViewCutter

_ARRAYS = (STATE, "action", "ends")


def read(path: Path, hints: Hints) -> Iterator[Recording]:
    """`ends` holds the row after each episode's last. That last row's action is left out: nothing shows its result."""
    with blaming(path):
        states, actions, ends = _load(path)
        for start, end in pairwise([0, *ends]):
            require_steps(end - start - 1)
            yield _episode(path, states[start:end], actions[start : end - 1], hints)


def _load(path: Path) -> tuple[NDArray, NDArray, list[int]]:
    with zipfile.ZipFile(path) as archive:
        require_at_most(sum(entry.file_size for entry in archive.infolist()), MAX_EPISODE_BYTES, "bytes when unpacked")
    with np.load(path, allow_pickle=False) as arrays:
        if missing := [name for name in _ARRAYS if name not in arrays]:
            raise DataError(f"it has no array '{missing[0]}'. It has: {', '.join(arrays) or 'none'}")
        states, actions, ends = (arrays[name] for name in _ARRAYS)
    count = len(states)
    if ends.dtype.kind not in "iu" or ends.ndim != 1 or ends[-1:].tolist() != [count] or (ends[1:] <= ends[:-1]).any():
        raise DataError(f"'ends' should be whole numbers that rise to {count}, the number of rows in '{STATE}'")
    return rows(states, count, STATE), rows(actions, count, "action"), ends.tolist()


def _episode(path: Path, states: NDArray, actions: NDArray, hints: Hints) -> Recording:
    if not hints.restore:
        return Recording(path, {STATE: states}, ViewCutter(hints.views, []), actions)
    observations, successes = zip(*map(hints.restore, states), strict=True)
    cutter = ViewCutter(hints.views, list(hints.views.views or ()), len(states))
    for observation in observations:
        for camera in cutter.cameras:
            cutter.add(camera, observation[camera])
    names = [name for name, value in observations[0].items() if value.ndim == 1]
    vectors = {name: np.array([observation[name] for observation in observations]) for name in names}
    return Recording(path, vectors, cutter, actions, successes=np.array(successes[1:]))
