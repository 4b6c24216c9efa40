"""A Gymnasium environment, as the actor drives it."""

import copy
import logging
import math
import random
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.spec import STATE, GymSpec, Spec
from robot_rl.core.state import Observation, Stick
from robot_rl.outside.loading import blaming, load_callable, load_expert, make
from robot_rl.outside.settings import GymSettings
from robot_rl.outside.spaces import ActionMap, ObservationMap

SCRIPTED_EXPERT = "scripted_expert"
"""The operator that a demo names."""
_STATE_LIMIT = 5.0  # where the network clamps
_SEED_MASK = (1 << 31) - 1  # older generators take no more, and the low bits keep trials apart from training
_log = logging.getLogger(__name__)


class EmptyCell:
    """A `Cell` with no arm to hold, no stick and no faults. Its clock counts control periods."""

    needs_person = stick_has_moved = False
    stop_ids: Sequence[str] = ()

    def __init__(self, period: float) -> None:
        self.clock, self._period, self._periods = self, period, 0

    def steady(self) -> float:
        return self._periods * self._period

    stamp = steady

    def sense(self, arm: int = 0) -> tuple[None, Stick]:
        return None, Stick()

    def idle(self, seconds: float) -> None:
        self._periods += max(1, round(seconds / self._period))

    def hold(self) -> None:
        """Nothing moves between steps."""

    def stop(self, reason: str, needs_person: bool = False) -> None:
        """Nothing moves between steps."""

    def recover(self, confirmed: Sequence[str] = ()) -> None:
        """Nothing latches."""


class GymEnv:
    """An `Environment` over a Gymnasium one. With `demonstrate` the scripted expert's action replaces each given.

    `warn_of_scale` is for a network that takes the state as it is, and clamps it.
    """

    def __init__(
        self,
        settings: GymSettings,
        rate_hz: float,
        max_steps: int,
        demonstrate: bool = False,
        warn_of_scale: bool = True,
    ) -> None:
        self._settings, self._max_steps, self._demonstrate = settings, max_steps, demonstrate
        self.robot, self.dense = EmptyCell(1 / rate_hz), settings.dense
        self._expert: Callable[[Any], Any] | None = None
        self._steps, self._reports_success, self._warn_of_scale = 0, False, warn_of_scale
        self._env = make(settings)
        try:
            to_state = load_callable("task.gym.state", settings.state) if settings.state else None
            self._actions = ActionMap(self._env.action_space, settings.id)
            self._observations = ObservationMap(self._env.observation_space, settings.id, to_state, settings.observe)
            state_size = len(self.reset(options={"start_seed": 0})[0][STATE])
        except RobotRLError:
            self.close()
            raise
        sizes = GymSpec(id=settings.id, state=settings.state, state_size=state_size, action_size=self._actions.size)
        self.robot_spec = Spec(rate_hz=rate_hz, arms={}, cameras=self._observations.cameras, outside=sizes)

    def reset(self, *, options: dict[str, Any]) -> tuple[Observation, dict[str, Any]]:
        """Go to the start that `options["start_seed"]` fixes. It takes no robot time."""
        settings, seed = self._settings, options["start_seed"] & _SEED_MASK
        # Some environments ignore the seed that they are given, and draw from these.
        np.random.seed(seed)
        random.seed(seed)
        with blaming(f"{settings.id} failed to reset"):
            self._latest = self._env.reset(seed=seed)[0]
        if self._demonstrate:
            self._expert = load_expert(settings)
        return self.begin()

    def begin(self) -> tuple[Observation, dict[str, Any]]:
        """Start an episode from the latest observation."""
        self._steps = 0
        return self._observe(), self._describe()

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Apply an action from -1 to 1, `action_repeat` times or until the episode ends."""
        settings, commanded_at = self._settings, self.robot.stamp()
        if self._expert:
            with blaming(f"The expert {settings.expert} failed"):
                action = self._actions.from_env(self._expert(copy.deepcopy(self._latest)))
        action, total = np.asarray(action, np.float32).clip(-1, 1), 0.0
        for _ in range(settings.action_repeat):
            with blaming(f"{settings.id} failed in a step"):
                self._latest, reward, terminated, truncated, told = self._env.step(self._actions.to_env(action))
                total += np.asarray(reward, np.float64).item()
                success = self._succeeded(reward, terminated, told)
            if (success and settings.success_at == "first") or terminated or truncated:
                break
        self._steps += 1
        self.robot.idle(self.robot_spec.period)
        out_of_time = bool(truncated) or self._steps >= self._max_steps
        if settings.success_at == "last" and not (terminated or out_of_time):
            success = False
        ended = success or bool(terminated)
        timed_out = out_of_time and not ended
        if (ended or timed_out) and not self.dense and not self._reports_success:
            raise ConfigError(
                f"task.gym.success={settings.success}, but {settings.id} went through an episode without that key. "
                f"Its info holds: {', '.join(sorted(map(str, told))) or 'nothing'}."
            )
        if self.dense and not math.isfinite(total):
            raise RobotRLError(f"{settings.id} gave the reward {total}.")
        info = {
            "action": action,
            "success": success,
            "takeover": self._demonstrate,
            "operator": SCRIPTED_EXPERT,
            "commanded_at": commanded_at,
            "stick_moved_at": 0.0,
            "peak_force": 0.0,
            **self._describe(),
        }
        return self._observe(), total if self.dense else float(success), ended, timed_out, info

    def finish(self, success: bool) -> None:
        """Its episodes do not depend on each other."""

    def close(self) -> None:
        self._env.close()

    def _describe(self) -> dict[str, Any]:
        return {"stamp": self.robot.stamp(), "pose": [], "joints": {}, "full_frames": {}}

    def _succeeded(self, reward: Any, terminated: bool, told: dict[str, Any]) -> bool:
        signs = {"terminated": terminated, "reward": reward > 0, **{f"info.{key}": told[key] for key in told}}
        # Some environments give their key only at the last step.
        self._reports_success |= self._settings.success in signs
        return bool(signs.get(self._settings.success or ""))

    def _observe(self) -> Observation:
        name = self._settings.id
        with blaming(f"Cannot read an observation of {name}"):
            observation = self._observations.convert(self._latest)
        state = observation[STATE]
        if not np.isfinite(state).all():
            raise RobotRLError(f"The state of {name} holds NaN or infinity, at entry {np.isfinite(state).argmin()}.")
        # The start says little about fast or rare values, but much about a wrong unit.
        if not self._steps and self._warn_of_scale and np.abs(state).max() > _STATE_LIMIT:
            self._warn_of_scale, entry = False, np.abs(state).argmax()
            _log.warning(
                "Entry %d of the state of %s starts at %.3g, and the network sees no more than ±%g. "
                "Scale it with task.gym.state.",
                *(entry, name, state[entry], _STATE_LIMIT),
            )
        return observation


def probe_spec(settings: GymSettings, rate_hz: float) -> Spec:
    """Only the environment knows its sizes, so it is made once for each process to ask it."""
    return _probe(settings.model_dump_json(), rate_hz)


@cache
def _probe(settings_json: str, rate_hz: float) -> Spec:
    settings = GymSettings.model_validate_json(settings_json)
    with closing(GymEnv(settings, rate_hz, max_steps=1, warn_of_scale=False)) as env:
        return env.robot_spec
