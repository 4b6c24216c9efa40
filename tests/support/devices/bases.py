"""Base policies, as a user would write them."""

import os
import time

import numpy as np


def chunks(observation):
    print("a user's print")
    return np.tile([0.3, 0, 0, 0, 0, 0], (4, 1)) * np.array([1, 2, 3, 9])[:, None]


def at_random(observation):
    return np.random.default_rng().uniform(-0.2, 0.2, 6)


def slow(observation):
    time.sleep(0.5)
    return np.tile([0, 0, 0, 0, 0, 0.1], (1, 12, 1))


class Counting:
    def reset(self):
        self.calls = 0

    def __call__(self, observation):
        self.calls += 1
        return np.full(6, self.calls / 10)


counting = Counting()


def too_short(observation):
    return [0, 0, 0]


def in_degrees(observation):
    return [0, -40, 90, 45, 0, 20]


def not_finite(observation):
    return np.full(6, np.nan)


def raises(observation):
    raise KeyError("wrist_9")


def dies(observation):
    os._exit(3)


def hangs(observation):
    if observation["state"].any():
        time.sleep(60)
    return np.zeros(6)
