"""Signs that a run will not learn, each with its fix. docs/real-cell.md lists them."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import Episode
from robot_rl.core.spec import Spec
from robot_rl.evaluation.camera_faults import is_dark, is_frozen
from robot_rl.evaluation.tally import succeeded_alone

_CLEAR_AFTER = 5  # episodes without a symptom, so that one which comes and goes is not told again and again
_UNREWARDED = 10  # episodes in a row
_WINDOW, _MIN_STEPS = 5, 50  # the episodes, and the steps in them, by which the policy and the operator are judged
_SATURATED = 0.8  # mean size of an action's values. Random ones have 0.5, and pinned ones with the nudge's noise 0.88.
_HELD = 0.9  # of the steps
_CRITIC_REPORTS = 3  # in a row: each is of one batch
_VALUE_MARGIN, _TOP_VALUE = 0.5, 0.9  # of the range of values
_HORIZON = 10  # episodes' worth of reward, which bounds a value where no range is given


class Symptoms:
    """Watches the episodes of one run or recording, in their order."""

    def __init__(self, spec: Spec, value_range: tuple[float, float] | None) -> None:
        self._spec, self._value_range, self._axes = spec, value_range, _arm_axes(spec)
        self.active: dict[str, str] = {}
        """The text of each warning that holds now, by its name."""
        self._last_seen: dict[str, int] = {}
        self._episodes = self._unrewarded = self._bad_reports = 0
        self._largest_return = 1.0
        self._action_sizes: deque[NDArray] = deque(maxlen=_WINDOW)
        self._takeovers: deque[NDArray] = deque(maxlen=_WINDOW)

    def observe(self, episode: Episode, learner: Mapping[str, Any] | None = None) -> list[str]:
        """Take a finished episode and the learner's newest status. Returns the warnings that begin with them."""
        return self._note(
            dict([*self._reward(episode), *self._cameras(episode), *self._control(episode), *self._critic(learner)])
        )

    def observe_cameras(self, episode: Episode) -> list[str]:
        """`observe` for an episode of which only the frames matter."""
        return self._note(dict(self._cameras(episode)))

    def _note(self, found: dict[str, str]) -> list[str]:
        self._episodes += 1
        begun = [text for name, text in found.items() if name not in self.active]
        self._last_seen |= dict.fromkeys(found, self._episodes)
        self.active = {
            name: text
            for name, text in (self.active | found).items()
            if self._episodes - self._last_seen[name] < _CLEAR_AFTER
        }
        return begun

    def _reward(self, episode: Episode) -> Iterator[tuple[str, str]]:
        info, rewards = episode.info, episode.rewards
        self._largest_return = max(self._largest_return, float(np.abs(rewards).sum()))
        if rewards.any():
            self._unrewarded = 0
        elif info.ending not in ("paused", "interrupted"):
            self._unrewarded += 1
        if self._unrewarded >= _UNREWARDED:
            fix = (
                "Give demonstrations, and check task.gym.success and task.max_steps."
                if self._spec.outside
                else "Take over and finish the task. If that earns nothing either, check the reward's source: "
                "a success sensor must read false at the start, and then true."
            )
            yield "no_reward", f"No reward in {self._unrewarded} episodes in a row, so there is nothing to learn. {fix}"
        if info.total_reward is None and rewards[0] > 0:  # a dense reward is paid at every step
            fix = (
                "Check task.gym.success."
                if self._spec.outside
                else "Make the reset undo the task, move task.reset.position away from the goal, "
                "or make the reward's source stricter."
            )
            yield "instant_reward", f"An episode was rewarded at its first step, before anything was done. {fix}"

    def _cameras(self, episode: Episode) -> Iterator[tuple[str, str]]:
        for name in self._spec.camera_names:
            if is_dark(episode.observations[name]):
                fix = "Check its lens, its crop and the light, or raise its exposure_us."
                yield f"dark_camera/{name}", f"The view '{name}' is dark. {fix}"
            elif is_frozen(episode, name):
                fix = "Replug the camera or restart its driver, and check that its crop shows the task."
                yield f"frozen_camera/{name}", f"The view '{name}' stayed the same while the robot moved. {fix}"

    def _control(self, episode: Episode) -> Iterator[tuple[str, str]]:
        if episode.info.purpose == "demo":
            return
        self._takeovers.append(episode.takeovers)
        if succeeded_alone(episode.info):  # then full speed is skill
            self._action_sizes.clear()
        elif self._axes:
            self._action_sizes.append(np.abs(episode.actions[~episode.takeovers][:, self._axes]).mean(axis=1))
        if (size := _mean(self._action_sizes)) > _SATURATED:
            scale = "" if self._spec.outside else " If the demonstrations are too, raise task.action_scale."
            yield (
                "saturated_actions",
                f"The policy's actions are at their limits, {size:.0%} of full size on average, and it does not "
                f"succeed alone. Lower agent.learning_rate, or raise agent.entropy_per_axis.{scale}",
            )
        if (share := _mean(self._takeovers)) > _HELD:
            yield (
                "constant_takeover",
                f"The operator drove {share:.0%} of the last {_WINDOW} episodes, so the policy never sees what its own "
                "actions do. Correct it briefly and let go. If nobody touches the stick, raise teleop.dead_zone.",
            )

    def _critic(self, learner: Mapping[str, Any] | None) -> Iterator[tuple[str, str]]:
        metrics = learner["metrics"] if learner else {}
        if "q" in metrics and "critic_loss" in metrics:  # an agent that only clones has no critic
            sign = self._divergence(metrics["q"], metrics["critic_loss"])
            self._bad_reports = self._bad_reports + 1 if sign else 0
            if self._bad_reports >= _CRITIC_REPORTS:
                yield (
                    "diverging_critic",
                    f"The critic is diverging: {sign}. Start a new run with a lower agent.learning_rate, "
                    "agent.discount or agent.updates_per_step, and an agent.value_range that fits the rewards.",
                )

    def _divergence(self, value: float, loss: float) -> str:
        bound = _HORIZON * self._largest_return
        low, high = self._value_range or (-bound, bound)
        span = high - low
        if not (math.isfinite(value) and math.isfinite(loss)):
            return "its values are NaN or infinite"
        if not low - _VALUE_MARGIN * span <= value <= high + _VALUE_MARGIN * span:
            return f"its mean value is {value:.3g}, and returns lie between {low:.3g} and {high:.3g}"
        if loss > max(span, span**2):  # a binned critic's loss grows with the range, and any other's with its square
            return f"its loss is {loss:.3g}, and returns lie between {low:.3g} and {high:.3g}"
        # Targets are clamped to the range, so values that run away gather at its top.
        if self._unrewarded >= _UNREWARDED and value > max(0.0, low + _TOP_VALUE * span):
            return f"its mean value is {value:.3g}, near the highest return, and no episode earns anything"
        return ""


def _arm_axes(spec: Spec) -> list[int]:
    """The action's values that move an arm. Those for a gripper are meant to be at their limits."""
    axes = list(range(spec.action_size)) if spec.outside else []
    for arm, columns in spec.layout:
        scales = [*arm.wrench.force, *arm.wrench.torque] if arm.wrench else [1.0] * 6
        axes += [columns.axes.start + axis for axis, scale in enumerate(scales) if scale]
    return axes


def _mean(episodes: deque[NDArray]) -> float:
    """Over all steps; 0 while there are too few to judge by."""
    enough = len(episodes) == _WINDOW and sum(map(len, episodes)) >= _MIN_STEPS
    return float(np.concatenate(episodes).mean()) if enough else 0.0
