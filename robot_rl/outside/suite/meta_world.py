"""Meta-World from one fixed camera, and its own scripted policies as experts."""

from importlib import import_module
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.outside.meta_world import FreshStarts
from robot_rl.outside.spaces import image_space
from robot_rl.twin.quick_cameras import QuickCameras

_CAMERA, _CAMERA_POSITION = "corner2", (0.75, 0.075, 0.7)  # m: where MoDem and DEMO3 put it
_SIMULATOR_STATE = ("qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat", "qacc_warmstart")


class MetaWorld(gymnasium.Env):
    """Observes the view `corner`, and Meta-World's 39 numbers as `state`, of which the first 4 are the hand's.

    A step applies its action `repeat` times and renders once.
    """

    def __init__(self, task: str, size: int = 96, repeat: int = 2) -> None:
        import_module("metaworld")
        made = gymnasium.make("Meta-World/goal_observable", env_name=task, seed=0, disable_env_checker=True)
        self._env = FreshStarts(made)
        self._sawyer = cast(Any, self._env.unwrapped)
        self._repeat = repeat
        self._remember_hand_reset()
        self._sawyer.model.camera(_CAMERA).pos = _CAMERA_POSITION
        self._cameras = QuickCameras(self._sawyer.model, {"corner": _CAMERA}, size)
        self.action_space = self._env.action_space
        self.observation_space = spaces.Dict(corner=image_space(size), state=spaces.Box(-np.inf, np.inf, (39,)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        state, info = self._env.reset(seed=seed)
        # The reset moves bodies after its last forward pass, so the first image would show their old places.
        self._sawyer.set_state(self._sawyer.data.qpos, self._sawyer.data.qvel)
        return self._observe(state), info

    def step(self, action: NDArray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        for _ in range(self._repeat):
            state, reward, terminated, truncated, info = self._env.step(action)
            if truncated:
                break
        return self._observe(state), float(reward), terminated, truncated, info

    def close(self) -> None:
        self._cameras.close()
        self._env.close()

    def _observe(self, state: NDArray) -> dict[str, NDArray]:
        view = self._cameras.capture(self._sawyer.data)["corner"]
        return {"corner": view[::-1, ::-1], "state": state.astype(np.float32)}  # the camera hangs upside down

    def _remember_hand_reset(self) -> None:
        """Every reset simulates the hand's path to the same start, twice. Do that once, and restore its end."""
        sawyer, settled = self._sawyer, {}
        simulate = sawyer._reset_hand

        def record() -> None:
            simulate()
            settled.update({name: getattr(sawyer.data, name).copy() for name in _SIMULATOR_STATE})

        def restore() -> None:
            for name, values in settled.items():
                getattr(sawyer.data, name)[:] = values
            sawyer.set_state(settled["qpos"], settled["qvel"])

        sawyer._reset_hand = record
        self._env.reset(seed=0)
        sawyer._reset_hand = restore


def assembly(observation: dict[str, NDArray]) -> NDArray:
    return _scripted("assembly-v3", observation)


def peg_insert_side(observation: dict[str, NDArray]) -> NDArray:
    return _scripted("peg-insert-side-v3", observation)


def stick_pull(observation: dict[str, NDArray]) -> NDArray:
    return _scripted("stick-pull-v3", observation)


def _scripted(task: str, observation: dict[str, NDArray]) -> NDArray:
    from metaworld.policies import ENV_POLICY_MAP

    return ENV_POLICY_MAP[task]().get_action(observation["state"])
