"""One call of a skill: its attempts, and the way back after each that fails."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from robot_rl.acting.env import RobotEnv
from robot_rl.acting.policies.nudge import Nudge
from robot_rl.acting.recorder import Recorder
from robot_rl.acting.stuck import StuckSettings, StuckWatch
from robot_rl.core.episode import Ending
from robot_rl.core.errors import BasePolicyError, RobotError
from robot_rl.core.protocols import Planner, Policy
from robot_rl.core.state import Observation, placements
from robot_rl.skills.back_out import BackOut, Waypoint
from robot_rl.skills.monitor import Monitor, Watch
from robot_rl.skills.outcome import Outcome
from robot_rl.skills.settings import ServeSettings
from robot_rl.skills.starts import Starts

_ENDINGS: dict[str, Ending] = {
    "success": "success",
    "failed": "failure",
    "cancelled": "interrupted",
    "stopped": "interrupted",
}
_BACKS_OUT = ("camera", "unfamiliar", "no_progress", "timeout", "failed")
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class LoadedSkill:
    """A policy, with all that decides where it may begin and when it gives up."""

    policy: Policy
    monitor: Monitor
    starts: Sequence[Starts]
    """One for each arm."""
    nudge: Nudge
    stuck: StuckSettings | None
    speed_scale: float


@dataclass
class Progress:
    """Of the call under way."""

    phase: Literal["checking", "running", "needs_help", "backing_out"] = "checking"
    attempt: int = 0
    steps: int = 0


@dataclass
class Call:
    """`steps` yields after each command, so whoever drives it decides how the next reading is waited for."""

    task: str
    """The name by which the cell selects its limits."""
    skill: LoadedSkill
    env: RobotEnv
    settings: ServeSettings
    seed: int = 0
    cancelled: Callable[[], bool] = lambda: False
    on_attempt: Callable[[Recorder, Ending], None] = lambda recorder, ending: None
    """Called after each attempt that made a step."""
    progress: Progress = field(default_factory=Progress)
    helped: bool = False
    """Whether the operator has intervened."""

    def steps(self) -> Generator[None, None, Outcome]:
        """The arm is held at the end, however it ends."""
        robot = self.env.robot
        try:
            # Before the controller is asked, which would refuse a start far off in words of its own.
            poses = [robot.sense(arm)[0] for arm in self._arms]
            if objection := _joined(map(Starts.against_pose, self.skill.starts, poses)):
                return Outcome("outside_start", objection)
            robot.select(self.task)
            return (yield from self._attempts())
        except (RobotError, BasePolicyError) as error:
            return Outcome("stopped", str(error))
        finally:
            robot.hold()

    @property
    def _arms(self) -> range:
        return range(len(self.skill.starts))

    def _attempts(self) -> Generator[None, None, Outcome]:
        rng, outcome = np.random.default_rng(self.seed), None
        while True:
            self.progress.attempt += 1
            observation, info = self.env.begin()
            path = [self._waypoint(observation, info)]
            if objection := _joined(map(Starts.against_opening, self.skill.starts, path[0])):
                return outcome or Outcome("outside_start", objection)
            outcome = yield from self._attempt(observation, info, path)
            self.env.finish(outcome.success)
            if outcome.reason not in _BACKS_OUT or len(path) == 1:
                return outcome
            again = self.progress.attempt <= self.settings.retries and outcome.reason != "failed"
            path.insert(0, [starts.near(at, rng) for starts, at in zip(self.skill.starts, path[0], strict=True)])
            self.progress.phase = "backing_out"
            back = BackOut(self.env.robot, self.env.robot_spec, self.skill.speed_scale, self._is_called_off)
            if not (yield from back.along(path)):
                reason = "cancelled" if self.cancelled() else outcome.reason
                return Outcome(reason, f"{outcome.message} The arm has not got back to its start.")
            if not again:
                return outcome

    def _attempt(
        self, observation: Observation, info: dict[str, Any], path: list[Waypoint]
    ) -> Generator[None, None, Outcome]:
        """It adds each step to `path`."""
        recorder, reason = Recorder(observation, info), "stopped"
        try:
            outcome = yield from self._drive(recorder, path)
            reason = outcome.reason
            return outcome
        finally:
            self.env.robot.hold()
            if recorder:
                self.on_attempt(recorder, _ENDINGS.get(reason, "timeout"))

    def _drive(self, recorder: Recorder, path: list[Waypoint]) -> Generator[None, None, Outcome]:
        skill, env, observation = self.skill, self.env, recorder.observations[0]
        planner = skill.policy if isinstance(skill.policy, Planner) else None
        watch, stuck = Watch(skill.monitor, self.settings.tolerance), StuckWatch(env.robot_spec, skill.stuck)
        skill.nudge.begin(self.seed + self.progress.attempt)
        if planner:
            planner.begin()
            planner.observe(recorder.info)
        alarm = watch.alarm(observation)
        while True:
            if alarm and not self._gets_help(alarm):
                return Outcome("cancelled") if self.cancelled() else alarm
            if self.cancelled():
                return Outcome("cancelled")
            action = skill.nudge.apply(observation, skill.policy.act(observation))
            env.send(action)
            self.progress.phase, self.progress.steps = "running", len(recorder)
            yield
            observation, reward, ended, timed_out, info = env.receive()
            recorder.add(observation, reward, info, 0.0)
            path.append(self._waypoint(observation, info))
            if planner:
                planner.observe(info)
            if ended:
                return Outcome("success") if info["success"] else Outcome("failed", "The scene declared a failure.")
            if timed_out:
                return Outcome("timeout", f"No success within the {len(recorder)} steps of task.max_steps.")
            if info["takeover"]:
                self.helped = watch.attended = True
                skill.nudge.forget()
                if planner:
                    planner.interrupt()
            pressing = stuck.reason(observation, action, info["stamp"], info["takeover"])
            alarm = Outcome("no_progress", f"It gave up, because {pressing}.") if pressing else watch.alarm(observation)

    def _gets_help(self, alarm: Outcome) -> bool:
        """Hold, and wait for a hand on the stick. That would not mend a camera."""
        if alarm.reason == "camera":
            return False
        robot = self.env.robot
        deadline = robot.clock.steady() + self.settings.wait_for_help
        if not self._stick_in_use():
            robot.hold()
        while not self._is_called_off() and robot.clock.steady() < deadline:
            self.progress.phase = "needs_help"
            robot.idle(_POLL_SECONDS)
        return self._stick_in_use()

    def _stick_in_use(self) -> bool:
        return any(self.env.robot.sense(arm)[1].in_use for arm in self._arms)

    def _is_called_off(self) -> bool:
        return self.cancelled() or self._stick_in_use()

    def _waypoint(self, observation: Observation, info: dict[str, Any]) -> Waypoint:
        return placements(self.env.robot_spec, info["pose"], observation)


def _joined(objections: Iterable[str]) -> str:
    return " ".join(filter(None, objections))


def run_to_end(steps: Generator[None, None, Outcome], on_step: Callable[[], None] = lambda: None) -> Outcome:
    """For a robot whose `read` waits by itself."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
        on_step()
