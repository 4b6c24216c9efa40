"""Tries a new policy against the one in service, on the calls that come anyway."""

import random

import numpy as np

from robot_rl.evaluation import sequential

DESIGN = sequential.Design(group=10, looks=10)
"""It looks after every 10 calls of each, and gives up after 100."""


class Challenge:
    """Of every two calls each policy gets one, in a random order, so that no pattern in the parts favours either."""

    def __init__(self) -> None:
        self._successes: dict[bool, list[float]] = {False: [], True: []}

    def is_candidates_turn(self) -> bool:
        old, new = map(len, self._successes.values())
        return new < old if new != old else random.SystemRandom().random() < 0.5

    def note(self, by_candidate: bool, success: bool) -> None:
        self._successes[by_candidate].append(float(success))

    def prefers_candidate(self) -> bool | None:
        """None while the test is open."""
        old, new = ([np.array(each)] for each in self._successes.values())
        outcome = sequential.compare(old, new, DESIGN).outcome
        return None if outcome == "open" else outcome == "first_lower"

    def __str__(self) -> str:
        old, new = (f"{sum(each):.0f} of {len(each)}" for each in self._successes.values())
        return f"the candidate succeeded in {new}, and the policy in service in {old}"
