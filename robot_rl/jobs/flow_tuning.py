"""Tunes a flow policy on twins side by side. `learning/foreign/tuner.py` has the update."""

import shutil
from collections import deque
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.policies.base_player import action_towards
from robot_rl.acting.status import ActorStatus
from robot_rl.core import signals
from robot_rl.core.errors import RobotError
from robot_rl.core.moments import Moment, moment_of
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.data.embodiment import Embodiment, MismatchError
from robot_rl.jobs.build import build_env
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.processes.terminal import ProgressLine
from robot_rl.runs.base_policy.checkpoint import Checkpoint
from robot_rl.runs.base_policy.lerobot import LeRobotProcess, stacked
from robot_rl.runs.base_policy.matching import match_checkpoint
from robot_rl.settings.config import Config

_GROUP, _GROUPS_IN_A_ROUND = 8, 2
_ROUNDS_BETWEEN_SAVES = 5
_WINDOW = 80  # rollouts, for the reported rates


def group_advantages(successes: NDArray) -> NDArray[np.float32]:
    """(groups, size): each rollout against those that shared its start, as in GRPO. So no critic is needed."""
    spread = successes.std(1, ddof=1, keepdims=True)
    return ((successes - successes.mean(1, keepdims=True)) / (spread + 1e-6)).astype(np.float32)


class _Rollout:
    """One twin, and its episode under way."""

    def __init__(self, config: Config, robot: LockstepRobot, terms: Embodiment, history: int) -> None:
        self._env, self._terms = build_env(config, robot), terms
        self._moments: deque[Moment] = deque(maxlen=history)
        self._history, self.succeeded, self.running = history, False, False

    def begin(self, start: int) -> None:
        self._moments.extend([moment_of(*self._env.reset(options={"start_seed": start}))] * self._history)
        self.succeeded, self.running = False, True

    def inputs(self) -> list[dict[str, NDArray]]:
        return [self._terms.inputs(moment) for moment in self._moments]

    def play(self, chunk: NDArray) -> None:
        """A stop by the controller ends the episode as a failure, and so does noise that is far out of range."""
        try:
            self._play(chunk)
        except (RobotError, MismatchError):
            self._env.robot.recover()
            self.running = False

    def _play(self, chunk: NDArray) -> None:
        terms = self._terms
        for row in chunk if terms.actions == "own" else terms.targets(chunk):
            action = row if terms.actions == "own" else action_towards(row, self._moments[-1], terms.spec)
            observation, _, ended, timed_out, info = self._env.step(action)
            self._moments.append(moment_of(observation, info))
            if ended or timed_out:
                self.succeeded, self.running = info["success"], False
                return


class FlowTuning(ExitStack):
    """`config` is a lockstep twin's. Robot time is summed over the twins."""

    def __init__(self, config: Config, checkpoint: Checkpoint) -> None:
        super().__init__()
        self._config, self._folder, base = config, checkpoint.folder, config.agent.base
        terms = match_checkpoint(base, config, checkpoint)
        self._tuner = LeRobotProcess("tuner:Tuner", checkpoint.folder, base.prompt or config.task.name, config.seed)
        self._robots = [self.enter_context(closing(LockstepRobot(config, ActorStatus()))) for _ in range(_GROUP)]
        self._rollouts = [_Rollout(config, robot, terms, checkpoint.history) for robot in self._robots]
        self._successes: list[bool] = []
        self._progress = ProgressLine(self._progress_text)

    def run(self, minutes: float, out: Path) -> dict[str, Any]:
        """`out` becomes a checkpoint, which is brought up to date as it goes, and after a signal."""
        rounds = 0
        with suppress(Quit):
            while self._minutes < minutes:
                successes = np.array([self._roll_out(group) for group in range(_GROUPS_IN_A_ROUND)])
                self._tuner.call("learn", {"advantages": group_advantages(successes).ravel()})
                rounds += 1
                if rounds % _ROUNDS_BETWEEN_SAVES == 0:
                    self._save(out)
        self._save(out)
        self._progress.finish()
        count = min(_WINDOW, len(self._successes) // 2)
        first, last = self._successes[:count], self._successes[len(self._successes) - count :]
        return {
            "stopped_by": "signal" if self._minutes < minutes else "budget",
            "robot_minutes": round(self._minutes, 2),
            "episodes": len(self._successes),
            "first": {"successes": sum(first), "episodes": count},
            "last": {"successes": sum(last), "episodes": count},
        }

    @property
    def _minutes(self) -> float:
        return sum(robot.clock.steady() for robot in self._robots) / 60

    def _roll_out(self, group: int) -> list[bool]:
        """Every twin from one start. `group` is its number within the round."""
        start = start_seed("training", self._config.seed, len(self._successes) // _GROUP)
        for rollout in self._rollouts:
            rollout.begin(start)
        while running := {group * _GROUP + place: each for place, each in enumerate(self._rollouts) if each.running}:
            signals.check_quit()
            histories = stacked([rollout.inputs() for rollout in running.values()])
            chunks = self._tuner.call("explore", histories, rollouts=list(running))["actions"]
            for rollout, chunk in zip(running.values(), chunks, strict=True):
                rollout.play(chunk)
            self._progress.refresh()
        self._successes += [rollout.succeeded for rollout in self._rollouts]
        return self._successes[-_GROUP:]

    def _save(self, out: Path) -> None:
        """File by file, each whole, so that a crash leaves a checkpoint that loads."""
        draft = out.with_name(f".{out.name}.partial")
        shutil.copytree(self._folder, draft, dirs_exist_ok=True)
        self._tuner.call("save", {}, folder=str(draft))
        out.mkdir(exist_ok=True)
        for file in filter(Path.is_file, draft.iterdir()):
            file.replace(out / file.name)
        shutil.copytree(draft, out, dirs_exist_ok=True)
        shutil.rmtree(draft)

    def _progress_text(self) -> str:
        recent = self._successes[-_WINDOW:]
        return f"{self._minutes:.1f} robot-min | {sum(recent)} of the last {len(recent)} succeeded"
