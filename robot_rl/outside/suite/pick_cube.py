"""gym-hil's pick task with its two views, beside the cube's position."""

import warnings
from importlib import import_module
from typing import Any, cast

import gymnasium
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.outside.spaces import image_space
from robot_rl.twin.quick_cameras import QuickCameras

_CAMERAS = {"front": "front", "wrist": "handcam_rgb"}


class PickCube(gymnasium.ObservationWrapper):
    """Observes `front` and `wrist`, the robot's `agent_pos`, and the cube as `environment_state`."""

    metadata: dict[str, Any] = {"render_modes": []}  # `gymnasium.make` reads it from the class

    def __init__(self, size: int = 64) -> None:
        import_module("gym_hil")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*precision lowered")  # of its action's bounds, which are whole numbers
            made = gymnasium.make(
                "gym_hil/PandaPickCube-v0",
                max_episode_steps=-1,
                disable_env_checker=True,
                random_block_position=True,
                reset_delay_seconds=0,
            )
        super().__init__(made)
        self._panda = cast(Any, self.env.unwrapped)
        self._panda.close()  # which only frees its own renderer
        # People's recordings show shadows, and a policy must see the same.
        self._cameras = QuickCameras(self._panda.model, _CAMERAS, size, shadows=True)
        self.observation_space = spaces.Dict(
            {**self._panda.observation_space, **dict.fromkeys(_CAMERAS, image_space(size))}
        )

    def observation(self, observation: dict[str, NDArray]) -> dict[str, NDArray]:
        return {**observation, **self._cameras.capture(self._panda.data)}

    def close(self) -> None:
        self._cameras.close()
        super().close()
