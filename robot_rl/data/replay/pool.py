"""Which of replay's rows a batch draws, and how often."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robot_rl.data.replay.frames import Rows


@dataclass(frozen=True)
class Part:
    """One episode's rows in a pool, its discounted return, and whether it is from before this run."""

    rows: Rows
    value: float
    old: bool


class Pool:
    """Rows, equally likely unless their episodes are weighted.

    With a `temperature`, a row weighs exp(return / temperature), on a scale from the worst episode at 0 to the best
    at 1 (Hong et al., 2023). Where there are both old rows and the run's own, the old get `old_share` of the draws.
    """

    def __init__(self, parts: Sequence[Part], temperature: float, old_share: float) -> None:
        parts = [part for part in parts if len(part.rows)]
        self._rows = np.concatenate([np.empty(0, np.int64), *(part.rows for part in parts)])
        counts, old = np.array([len(part.rows) for part in parts]), np.array([part.old for part in parts], bool)
        self.old_rows, self._cumulative = int(counts[old].sum()), None
        mixed = 0 < self.old_rows < len(self)
        if not (parts and (temperature or mixed)):
            return
        values, weights = np.array([part.value for part in parts]), np.ones(len(parts))
        if temperature and np.ptp(values):
            weights = np.exp((values - values.max()) / np.ptp(values) / temperature)
        for kind, share in ((old, old_share), (~old, 1 - old_share)) if mixed else ():
            weights[kind] *= share / (weights[kind] @ counts[kind])
        self._cumulative = np.repeat(weights, counts).cumsum()

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        if self._cumulative is None:
            return rng.choice(self._rows, count)
        return self._rows[self._cumulative.searchsorted(self._cumulative[-1] * rng.random(count), side="right")]
