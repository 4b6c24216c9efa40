"""Finds out whether a row's observation is from after its action.

Before version 0.6, LeRobot's HIL-SERL recorder, which gym-hil uses, stored the observation that a step returned
beside the action that led to it. Nothing in the metadata says so. The numbers do: when the operator pushes after
a rest, the state has moved in that same row.
"""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from robot_rl.data.importing.lerobot_columns import Roles
from robot_rl.data.importing.limits import blaming
from robot_rl.data.importing.tables import to_numbers

_COLUMNS = ("episode_index", "observation.state", "action")
_ROWS = 20_000
_LEAST_PUSHES, _LEAST_SHARE, _JUMP = 3, 0.7, 3.0


def observes_after_action(tables: list[Path], roles: Roles) -> bool | None:
    """Judged by the first rows of `tables`. False for other recorders' columns, and None if there are too few rests."""
    if not {*_COLUMNS, "next.reward", "next.done"} <= {*roles.numbers, *roles.left_out}:
        return False
    batches, count = [], 0
    for path in tables:
        with blaming(path), pq.ParquetFile(path) as file:
            batches.append(next(file.iter_batches(_ROWS, columns=list(_COLUMNS), use_threads=False)))
        if (count := count + batches[-1].num_rows) >= _ROWS:
            break
    episodes, states, actions = (np.vstack([to_numbers(batch[key], key) for batch in batches]) for key in _COLUMNS)
    # That recorder's action is three translations, and a gripper's command if there is one.
    return actions.shape[1] in (3, 4) and _moves_with_the_push(episodes[:, 0], states, actions[:, :3])


def _moves_with_the_push(episodes: NDArray, states: NDArray, moves: NDArray) -> bool | None:
    pushed = np.abs(moves).max(axis=1) > 0
    pushes = np.flatnonzero(pushed[2:] & ~pushed[1:-1] & ~pushed[:-2] & (episodes[2:] == episodes[:-2])) + 2
    if len(pushes) < _LEAST_PUSHES:
        return None
    changes = np.diff(states.astype(np.float64), axis=0)
    spread = changes[episodes[1:] == episodes[:-1]].std(axis=0)
    sizes = np.linalg.norm(changes / np.where(spread > 0, spread, 1.0), axis=1)
    into_the_row, before = sizes[pushes - 1], sizes[pushes - 2]
    # A push that comes while the arm still settles shows nothing either way.
    from_rest = before <= np.median(before)
    return bool(np.mean(into_the_row[from_rest] > _JUMP * before[from_rest]) >= _LEAST_SHARE)
