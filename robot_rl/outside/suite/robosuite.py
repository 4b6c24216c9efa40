"""robosuite's Panda tasks as a Gymnasium environment, with a front and a wrist view."""

import logging
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.core.errors import unknown_choice
from robot_rl.outside.spaces import image_space
from robot_rl.twin.quick_cameras import QuickCameras

_BODIES = {"Lift": ("cube_main",), "Door": ("Door_latch", "Door_door"), "Stack": ("cubeA_main", "cubeB_main")}
_CAMERAS = {"front": "frontview", "wrist": "robot0_eye_in_hand"}
_TOOL, _FINGERS = "gripper0_right_grip_site", ("gripper0_right_finger_joint1", "gripper0_right_finger_joint2")
_COLLISION_GROUP = 0
_RATE_HZ = 10
_CUBE_HALF_SIDES = (0.020, 0.022)  # m: Lift's range


class Robosuite(gymnasium.Env):
    """An action is a step of the tool in the world's axes, of up to 5 cm and 0.5 rad, then the grip: above 0 closes.

    `robot` holds the tool's position (m), its x and y axes, its twist (m/s, rad/s) and the opening (m).
    `objects` is ground truth: a row for each, with its position and its rotation matrix.
    """

    def __init__(self, task: str, size: int = 64) -> None:
        if task not in _BODIES:
            raise unknown_choice("task.gym.kwargs.task", task, _BODIES)
        # It warns of other robots' missing parts when it is imported, and reports every controller that it loads.
        logging.getLogger("robosuite_logs").disabled = True
        import robosuite

        self._task = task
        self._env = robosuite.make(
            task,
            robots="Panda",
            control_freq=_RATE_HZ,
            has_offscreen_renderer=False,
            use_camera_obs=False,
            ignore_done=True,
            hard_reset=False,  # which would compile the model again
            seed=0,
        )
        self._env._observables.clear()  # they are polled at every step of the physics
        self._model, self._data = self._env.sim.model._model, self._env.sim.data._data
        if task == "Lift":
            self._bound_largest_cube()
        self._cameras = QuickCameras(self._model, _CAMERAS, size, hidden_groups=[_COLLISION_GROUP])
        self.action_space = spaces.Box(-1, 1, (7,))
        self.observation_space = spaces.Dict(
            front=image_space(size),
            wrist=image_space(size),
            robot=spaces.Box(-np.inf, np.inf, (16,)),
            objects=spaces.Box(-np.inf, np.inf, (len(_BODIES[task]), 12)),
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        # In place, because its samplers share this generator.
        self._env.rng.bit_generator.state = self.np_random.spawn(1)[0].bit_generator.state
        if self._task == "Lift":  # robosuite draws the size only when it compiles the model
            half_sides = self.np_random.uniform(*_CUBE_HALF_SIDES, 3)
            self._model.geom("cube_g0").size = self._model.geom("cube_g0_vis").size = half_sides
        self._env.reset()
        return self._observe(), {}

    def step(self, action: NDArray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._env.step(action)
        success = bool(self._env._check_success())
        return self._observe(), float(success), False, False, {"success": success}

    def close(self) -> None:
        self._cameras.close()
        self._env.close()

    def _bound_largest_cube(self) -> None:
        """The bounds that collision detection starts from must hold a cube of any size."""
        model, largest = self._model, _CUBE_HALF_SIDES[1]
        geom, body = model.geom("cube_g0").id, model.body("cube_main").id
        model.geom_rbound[geom] = np.sqrt(3) * largest
        model.geom_aabb[geom, 3:] = largest
        model.bvh_aabb[model.body_bvhadr[body] :][: model.body_bvhnum[body], 3:] = largest

    def _observe(self) -> dict[str, NDArray]:
        data, simulated = self._data, self._env.sim.data
        tool, bodies = data.site(_TOOL), map(data.body, _BODIES[self._task])
        robot = [
            tool.xpos,
            tool.xmat.reshape(3, 3).T[:2].ravel(),
            simulated.get_site_xvelp(_TOOL),
            simulated.get_site_xvelr(_TOOL),
            data.joint(_FINGERS[0]).qpos - data.joint(_FINGERS[1]).qpos,
        ]
        return {
            "robot": np.concatenate(robot, dtype=np.float32),
            "objects": np.array([[*body.xpos, *body.xmat] for body in bodies], np.float32),
            **self._cameras.capture(data),
        }
