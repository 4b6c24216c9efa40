"""How unlike a bank of training frames a new frame is, in three ways that each name a fault."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from robot_rl.skills.features import Features, outlines

_NEIGHBOURS, _LAPSES = 60, 2  # the frames nearest in place, and those of them that may lack an edge


class Novelty:
    """`bank` holds the features of N frames, stacked."""

    def __init__(self, bank: Features, views: list[str]) -> None:
        self._bank, self._views = bank, views
        self._outlines = outlines(bank["edges"])

    def scores(self, now: Features, usable: NDArray[np.bool_] | None = None) -> dict[str, float]:
        """By `check/view`. Only the `usable` of the N frames count, if that is given."""
        bank, views = self._bank, self._views
        barred = 0.0 if usable is None else np.where(usable, 0.0, math.inf)
        count = min(_NEIGHBOURS, len(bank["place"]) if usable is None else int(usable.sum()))
        near = np.argpartition(_squared(bank["place"] - now["place"]) + barred, count - 1)[:count]
        scores = {}
        seen = outlines(now["edges"])
        for (one, first), (other, second) in itertools.combinations(enumerate(views), 2):
            pair = self._outlines[:, [one, other]]
            straight, crossed = (
                (_squared(pair - seen[order]).sum(1) + barred).min() for order in ([one, other], [other, one])
            )
            scores[f"swapped/{first} and {second}"] = math.sqrt((straight + 0.01) / (crossed + 0.01))
        for index, view in enumerate(views):
            # Edges that were always there at this stage belong to the tool or the room, and not to the parts.
            lapses = min(_LAPSES, count - 1)
            fixed = np.sort(bank["edges"][near, index].T.copy(), kind="stable")[:, lapses].astype(np.float32)
            scores[f"moved/{view}"] = float((fixed - now["edges"][index]).clip(0).sum() / (fixed.sum() + 1000))
            distances = _squared(bank["colours"][:, index] - now["colours"][index]) + barred
            scores[f"colours/{view}"] = math.sqrt(distances.min())
        return scores


def _squared(offsets: NDArray) -> NDArray:
    return np.einsum("...i,...i->...", offsets, offsets)
