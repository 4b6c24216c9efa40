"""Tiny environments for test_outside.py, which names them as a user's task file would."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Slide(gymnasium.Env):
    """Move along a line to 0. It ignores its seed, reuses its array, and has actions that are not centred."""

    def __init__(self, images=(), action=None, spoil=False):
        self.action_space = {
            None: spaces.Box(np.float32([[-2, 0]]), np.float32([[2, 10]])),
            "unbounded": spaces.Box(-np.inf, np.inf, (1,)),
        }[action]
        self._images = {f"view{place}": np.full((size, size, 3), 7, np.uint8) for place, size in enumerate(images)}
        pixels = {name: spaces.Box(0, 255, image.shape, np.uint8) for name, image in self._images.items()}
        self.observation_space = spaces.Dict(
            {"x": spaces.Box(-20, 20, (1,)), "a": spaces.Box(-np.inf, np.inf, (2,)), "pixels": spaces.Dict(pixels)}
        )
        self._observation = {"x": np.zeros(1, np.float32), "a": np.zeros(2, np.float32), "pixels": self._images}
        self._spoil = spoil

    def reset(self, *, seed=None, options=None):
        self._observation["x"][:], self._observation["a"][:] = np.random.uniform(6, 10), 0
        return self._observation, {}

    def step(self, action):
        assert action in self.action_space
        x = self._observation["x"]
        x += np.nan if self._spoil else action[0, 0]
        self._observation["a"][:] = action[0]
        there = abs(x[0]) < 0.5
        return self._observation, -3.0, bool(x[0] > 15), False, {"there": there}


class Recorded(Slide):
    """Its recordings hold x alone, and the place to go to in place of the way there."""

    def restore(self, state):
        return {"x": np.float32(state), "a": np.zeros(2, np.float32)}, bool(abs(state[0]) < 0.5)

    def action_from_recording(self, observation, action):
        return action - [observation["x"][0], 0]


def expert(observation):
    return [[-observation["x"][0], 7.5]]


class Counting:
    """An expert with a memory: it waits for its first two steps."""

    calls = 0

    def act(self, observation):
        self.calls += 1
        return expert(observation) if self.calls > 2 else [[0, 0]]


def huge_state(observation):
    return 100 * observation["x"]


gymnasium.register("Slide-v0", Slide, max_episode_steps=2)
gymnasium.register("Recorded-v0", Recorded)
