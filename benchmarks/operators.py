"""How a stick is driven, in the measures that were taken of people's SpaceMouse demonstrations."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from robot_rl.core.episode import Episode

_DEAD_ZONE = 0.05
_LAGS = (1, 5, 10)  # steps at 10 Hz


def driving_style(demos: Sequence[Episode]) -> dict[str, Any]:
    """Of the first arm's six axes. The deflection is that of the axis that is pushed furthest."""
    sticks = [np.where(np.abs(demo.actions[:, :6]) > _DEAD_ZONE, demo.actions[:, :6], 0.0) for demo in demos]
    pushes = np.abs(np.concatenate(sticks))
    active = pushes.any(axis=1)
    pauses = [len(list(run)) / 10 for stick in sticks for pushed, run in groupby(stick.any(axis=1)) if not pushed]
    return {
        "idle_share": round(float(1 - active.mean()), 3),
        "axes_at_once": round(float((pushes[active] > 0).sum(axis=1).mean()), 2),
        "median_pause": round(float(np.median(pauses or [0])), 2),
        "longest_pause": max(pauses, default=0),
        "autocorrelation": [round(_autocorrelation(sticks, lag), 2) for lag in _LAGS],
        "median_deflection": round(float(np.median(pushes[active].max(axis=1))), 2),
    }


def _autocorrelation(sticks: Sequence[np.ndarray], lag: int) -> float:
    """Pearson's, over all axes together, each about its own mean."""
    earlier = np.concatenate([stick[:-lag] for stick in sticks])
    later = np.concatenate([stick[lag:] for stick in sticks])
    return float(np.corrcoef((earlier - earlier.mean(0)).ravel(), (later - later.mean(0)).ravel())[0, 1])
