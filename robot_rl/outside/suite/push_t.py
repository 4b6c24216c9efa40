"""Push-T, with an action that is an offset from the pusher, as an arm's is from its tool."""

import os
from typing import Any

import cv2
import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.outside.spaces import image_space

_BOARD = 512  # the side of the board, in its own units
_REACH = 180  # the people's largest offset is 176


class PushT(gymnasium.Env):
    """Observes the `image` and the pusher's `agent_pos`. Success is 95% of the mark covered."""

    def __init__(self, size: int = 96) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would be printed among our results
        from gym_pusht.envs import PushTEnv

        self._board, self._size = PushTEnv(obs_type="state"), size
        self._board.reset(seed=0)
        self.action_space = spaces.Box(-_REACH, _REACH, (2,))
        self.observation_space = spaces.Dict(image=image_space(size), agent_pos=spaces.Box(0, _BOARD, (2,)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        info = self._board.reset(seed=seed)[1]
        return self._observe(), info

    def step(self, action: NDArray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        target = (np.array(self._board.agent.position) + action).clip(0, _BOARD)
        _, reward, terminated, truncated, info = self._board.step(target)
        return self._observe(), float(reward), bool(terminated), truncated, info

    def close(self) -> None:
        self._board.close()

    def action_from_recording(self, observation: dict[str, NDArray], action: NDArray) -> NDArray:
        """Recordings hold the pusher's target on the board."""
        return action - observation["agent_pos"]

    def restore(self, state: NDArray) -> tuple[dict[str, NDArray], bool]:
        """The observation at a recorded state (pusher x, y; block x, y, angle), and whether that is a success."""
        if state.shape != (5,):
            raise DataError(f"a state has 5 values (pusher x, y; block x, y, angle), not {state.size}")
        board = self._board
        board.agent.position = state[:2].tolist()
        board.block.angle = float(state[4])  # first, since turning the block also moves its origin
        board.block.position = state[2:4].tolist()
        for body in (board.agent, board.block):
            board.space.reindex_shapes_for_body(body)
        return self._observe(), bool(board._get_coverage() > board.success_threshold)

    def _observe(self) -> dict[str, NDArray]:
        # gym-pusht's own pixels, without its slow copy of the whole board.
        screen = self._board._draw()
        board = np.frombuffer(screen.get_buffer(), np.uint8).reshape(_BOARD, _BOARD, 4)
        image = cv2.resize(board, (self._size, self._size))[..., [shift // 8 for shift in screen.get_shifts()[:3]]]
        return {"image": image, "agent_pos": np.array(self._board.agent.position, np.float32)}
