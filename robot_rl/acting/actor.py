"""The actor: runs episodes, and waits for the operator between them."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from robot_rl.acting.coach import Coach
from robot_rl.acting.jog import Jog
from robot_rl.acting.operator_requests import OperatorRequests
from robot_rl.acting.policies.nudge import Nudge
from robot_rl.acting.practice import practise
from robot_rl.acting.recorder import Recorder
from robot_rl.acting.status import ActorStatus, Attempt, JobProgress, Phase
from robot_rl.acting.stuck import StuckSettings, StuckWatch
from robot_rl.control.reset import CALLED_OFF
from robot_rl.core.episode import Ending, Episode, Purpose
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.protocols import Environment, Planner, Policy
from robot_rl.core.signals import Quit, check_quit
from robot_rl.core.state import Observation, Stick

_POLL_SECONDS = 0.02
_MAX_FAULTS = 5  # in a row, without a finished episode between them
_SLOW_PERIOD = 1.2  # times the configured one
_EXCERPT_STEPS = 20  # fewer would leave most of them without hindsight labels
_NO_STOP = "none"  # what a person confirms while no stop stands, which must not end the next one
_log = logging.getLogger(__name__)


class Actor:
    """Drives one cell, for demos, training and trials alike.

    In an `attended` cell it waits for `operator/start`, and for `operator/confirm` after any fault.
    Otherwise it starts at once and recovers a few times by itself. No wait outlasts `patience` seconds.
    """

    def __init__(self, env: Environment, status: ActorStatus, task: str, attended: bool, patience: float) -> None:
        self._env, self._robot, self.spec = env, env.robot, env.robot_spec
        self.status, self.requests, self.progress = status, OperatorRequests(status), JobProgress()
        self.quit_requested: Callable[[], bool] = lambda: False
        """Whether the job has been asked to end."""
        self._task, self.attended, self._patience = task, attended, patience
        self.on_tick: Callable[[], None] = lambda: None
        """Called at every step and while waiting."""
        self.on_episode: Callable[[Policy | None, Episode], None] = lambda policy, episode: None
        """Called with each finished episode, and the policy that drove it."""
        self.on_excerpt: Callable[[Callable[[], Episode]], None] = lambda excerpt: None
        """Called as an episode goes on, with a function that gives the steps since the last call."""
        self.deadline = math.inf
        """The robot time, in seconds, at which an episode is cut short."""
        self.stick_check: Literal["wait", "warn"] | None = None
        """What to do before the first motion about a teleop device that has sent nothing but zeros."""
        self.asks_verdict = False
        """Whether a trial that times out waits for the operator to judge it."""
        self.demos_need_push = True
        """Whether a demo begins only with the first teleop input."""
        self.prompt = ""
        """What a person must do, and confirm, before each episode."""
        self.stuck: StuckSettings | None = None
        """When a policy's episode is cut short, so that the reset can free the tool."""
        self.force_limit: float | None = None
        """The task's, in N, by which trials are judged."""
        self.camera_fault: Callable[[Observation, dict[str, Any]], str] = lambda observation, info: ""
        """Why a policy must not go on from an observation and its info; empty if it may."""
        self.recovery_seconds = 10.0
        """How long an unattended cell may take to come back from a fault."""
        self.cell = ""
        """The name that its episodes carry, in a fleet."""
        self.nudge = Nudge(env.robot_spec, size=0.0)
        self.jog: Jog | None = None
        self._banked = 0.0
        self._running_since: float | None = None
        self._fault, self._faults = "", 0
        self._warned_of_rate = False

    @property
    def robot_seconds(self) -> float:
        """The arm's time so far: resets and takeovers count, waits for the operator do not."""
        since = self._running_since
        return self._banked + (0.0 if since is None else self._robot.clock.steady() - since)

    @robot_seconds.setter
    def robot_seconds(self, seconds: float) -> None:
        self._banked, self._running_since = seconds, None

    @property
    def fault(self) -> str:
        """What it has yet to recover from; empty if nothing."""
        return self._fault

    def run_episode(self, policy: Policy | None, purpose: Purpose, index: int, seed: int) -> Episode | None:
        """Reset to the start that `seed` fixes and run one episode; without a policy, by teleop alone.

        Returns None if it was discarded or never got a step. Raises `Quit` only between episodes.
        """
        self._wait_for_go()
        try:
            recorder = self._reset(seed, policy)
        except RobotError as error:
            # A pause calls a reset off, and may be over by the time of the reply.
            if not (self.requests.paused or CALLED_OFF in str(error)):
                self._note_fault(error)
            return None
        self.nudge.begin(seed)
        self.status.attempt = Attempt(index, demonstrating=policy is None)
        if self.requests.practising:
            self._practise()
            return None
        planner = policy if isinstance(policy, Planner) else None
        if planner:
            planner.begin()
            planner.observe(recorder.info)
        labels = {
            "task": self._task,
            "spec": self._env.robot_spec,
            "purpose": purpose,
            "index": index,
            "start_seed": seed,
            "policy_version": policy.version if policy else None,
            "cell": self.cell,
        }
        ending = self._drive(policy, planner, recorder, labels)
        if ending == "timeout" and purpose == "trial" and self.asks_verdict:
            ending = self._ask_verdict()
        self.status.phase, self.status.attempt.ending = "between", ending or "discard"
        self._env.finish(ending == "success")
        if ending is None:
            self.requests.review.note(self.status.attempt)
        if ending is None or not recorder:
            return None
        episode = recorder.finish(ending, robot_seconds=self.robot_seconds, **labels)
        if planner:
            episode.extras.update(planner.notes(len(recorder), recorder.observations[-1]))
        self._check_rate(episode)
        self.status.attempt.reward = float(episode.rewards.sum())
        self.requests.review.note(self.status.attempt, float(episode.rewards[:-1].sum()))
        self.progress.history.append(episode.info)
        self.on_episode(policy, episode)
        return episode

    def check_quit(self) -> None:
        """Raise `Quit` if the job has been asked to end."""
        check_quit(self.quit_requested)

    def finish(self) -> None:
        """Show that the job is over."""
        self.status.phase = "finished"
        self.requests.review.close()

    def wait(self, phase: Phase, message: str, done: Callable[[], bool]) -> None:
        """Say `message` and wait, off the robot's clock, until `done`."""
        if done():
            return
        self._banked, self._running_since = self.robot_seconds, None
        self.status.phase, self.status.message = phase, message
        _log.info(message)
        if not self._idle_until(done, self._patience):
            raise RobotRLError(f"Gave up after the {self._patience:g} s of robot.patience. {message}")
        self.status.phase, self.status.message = "between", ""

    def hold_until(self, message: str, done: Callable[[], bool]) -> None:
        """Wait for something to be mended. People take a still arm for safe, so it then moves only when they say."""
        if not done():
            self.wait("held", message, done)
            if self.attended and self.requests.started:
                self.stop("the run had to pause, and can now go on", needs_person=True)

    def stop(self, reason: str, needs_person: bool = False) -> None:
        """Latch a stop, and begin the next episode as after a fault."""
        self._robot.stop(reason, needs_person)
        self._fault = self._fault or f"Stopped the arm, because {reason}."

    def _idle_until(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline = self._robot.clock.steady() + seconds
        while not done():
            self.check_quit()
            if self._robot.clock.steady() > deadline:
                return False
            if not self._follow_jog():
                self._robot.idle(_POLL_SECONDS)
            self.on_tick()
        return True

    def _follow_jog(self) -> bool:
        """Whether the stick has moved the arm for a control period."""
        if not self.jog:
            return False
        try:
            if self.requests.jogging and not self._fault:
                return self.jog.step()
        except RobotError as error:
            _log.warning("%s", error)
            self.requests.jogging = False
        self.jog.end()
        return False

    def _wait_for_go(self) -> None:
        self.check_quit()
        if self.stick_check == "wait":
            message = "The teleop device has sent only zeros. Push it once, to show that it works."
            self.wait("needs_stick", message, lambda: self._robot.stick_has_moved)
        if self.attended:
            message = "Waiting for operator/start, or its button. The arm will move."
            self.wait("needs_start", message, lambda: self.requests.started)
        if self.stick_check and not self._robot.stick_has_moved:
            _log.warning("teleop/joy has carried only zeros so far. Check the device before you rely on it.")
        self.stick_check = None
        if self._fault:
            self._recover()
        while self.requests.paused or not self._stick_at_rest():
            self.wait("paused", "Paused. Waiting for operator/resume.", lambda: not self.requests.paused)
            # A hand still on the stick would abort the reset.
            if not self._idle_until(self._paused_or_at_rest, 2.0):
                self.wait("between", "Waiting for the stick to be let go.", self._paused_or_at_rest)
        self._follow_jog()
        self._start_clock()

    def _paused_or_at_rest(self) -> bool:
        return self.requests.paused or self._stick_at_rest()

    def _start_clock(self) -> None:
        if self._running_since is None:
            self._running_since = self._robot.clock.steady()

    def _stick_at_rest(self) -> bool:
        return not any(stick.active for stick in self._sticks())

    def _sticks(self) -> list[Stick]:
        return [self._robot.sense(arm)[1] for arm in range(len(self._env.robot_spec.arms) or 1)]

    def _ask_verdict(self) -> Ending | None:
        self.wait(
            "needs_verdict", "Time is up. Waiting for operator/success or failure.", lambda: bool(self.requests.verdict)
        )
        return None if self.requests.verdict == "discard" else self.requests.verdict

    def _needs_person(self) -> bool:
        return self.attended or self._robot.needs_person

    def _recover(self) -> None:
        if not self._needs_person():
            if self._faults > _MAX_FAULTS:
                raise RobotRLError(f"Gave up after {self._faults} faults in a row. The last: {self._fault}")
            if not self._idle_until(lambda: self._needs_person() or self._try_recover(), self.recovery_seconds):
                raise RobotRLError(f"The cell did not recover within {self.recovery_seconds:.0f} s. {self._fault}")
        while self._fault:
            self._faults = 0
            if not self._try_recover(self._ask_confirmation()) and not self._needs_person():
                return  # the next reset fails, and is counted

    def _ask_confirmation(self) -> Sequence[str]:
        """The ids of the stops that stood before the person confirmed. None if they ended the stop some other way."""
        stop_ids: Sequence[str] = ()

        def answered() -> bool:
            nonlocal stop_ids
            if not self.requests.confirmed:
                stop_ids = [stop_id or _NO_STOP for stop_id in self._robot.stop_ids]
            return self.requests.confirmed or not self._needs_person()

        self.requests.forget_confirmation()
        self.wait("needs_confirm", f"Waiting for operator/confirm; the arm will then move. {self._fault}", answered)
        return stop_ids if self.requests.confirmed else ()

    def _try_recover(self, confirmed: Sequence[str] = ()) -> bool:
        try:
            self._robot.recover(confirmed)
        except RobotError as error:
            self._fault = str(error)
            return False
        self._fault = ""
        return True

    def _note_fault(self, error: RobotError) -> None:
        _log.warning("%s", error)
        self._fault, self._faults = str(error), self._faults + 1

    def _reset(self, seed: int, policy: Policy | None) -> Recorder:
        self.status.phase, self.status.start_seed = "resetting", seed
        self.requests.forget_verdict()
        first = self._env.reset(options={"start_seed": seed})
        if self.prompt:
            self.requests.forget_confirmation()
            self.wait("needs_confirm", f"Waiting for operator/confirm: {self.prompt}", lambda: self.requests.confirmed)
            self._start_clock()
            first = self._env.begin()  # the scene has changed since the reset
        if policy:
            self._require_sight(*first)
        wait_for_stick = policy is None and self.demos_need_push
        self.status.phase, self.status.awaits_push = "acting", wait_for_stick
        # A demo starts with the first push. Idle steps before it would teach the policy to wait.
        deadline = self._robot.clock.steady() + self._patience
        if wait_for_stick and self.attended:
            _log.info("At the start. The demonstration begins with the first input on teleop/joy.")
        while wait_for_stick and self._stick_at_rest():
            if any(stick.grip for stick in self._sticks()) or self._is_called_away() or self.requests.practising:
                break
            if self._robot.clock.steady() > deadline:
                raise RobotRLError(f"Gave up after {self._patience:.0f} s without any input on teleop/joy.")
            first = self._env.begin()
            self.on_tick()
        self.status.awaits_push = False
        return Recorder(*first, dense=self._env.dense)

    def _is_called_away(self) -> bool:
        return self.requests.paused or self.quit_requested()

    def _practise(self) -> None:
        requests, deadline = self.requests, self._robot.clock.steady() + self._patience

        def goes_on() -> bool:
            self.on_tick()
            in_time = self._robot.clock.steady() < deadline
            return in_time and requests.practising and not (requests.verdict or self._is_called_away())

        try:
            practise(self._env, self.status.attempt, goes_on)
        except RobotError as error:
            self._note_fault(error)
        self.status.phase = "between"
        requests.review.note(self.status.attempt)

    def _drive(
        self, policy: Policy | None, planner: Planner | None, recorder: Recorder, labels: dict[str, Any]
    ) -> Ending | None:
        """Step until something ends the episode. None is a discard."""
        at_rest = np.zeros(self._env.robot_spec.action_size, np.float32)
        ending: Ending | None = None
        watch = StuckWatch(self._env.robot_spec, self.stuck if policy else None)
        coach = Coach(self.spec) if policy and self.spec.arms else None
        try:
            while not (ending or self.requests.verdict):
                if self.requests.paused or self.requests.practising:
                    ending = "paused"
                # One step even past the deadline: only an episode records the time that its reset took.
                elif self.quit_requested() or (recorder and self.robot_seconds >= self.deadline):
                    ending = "interrupted"
                else:
                    seen = recorder.observations[-1]
                    action = self.nudge.apply(seen, policy.act(seen)) if policy else at_rest
                    observation, reward, ended, timed_out, info = self._env.step(action)
                    recorder.add(observation, reward, info, self.robot_seconds)
                    if planner:
                        planner.observe(info)
                    self.status.attempt.note_step(reward, info["operator"] if info["takeover"] else "")
                    if coach:
                        advice = coach.advise(observation, action, info["action"] if info["takeover"] else None)
                        self.status.attempt.advice, self.status.attempt.intent = advice, tuple(action.tolist())
                    if info["takeover"]:  # an operator who lines the tool up slowly has not stalled
                        self.nudge.forget()
                        if planner:
                            planner.interrupt()
                    ending = "success" if info["success"] else "failure" if ended else "timeout" if timed_out else None
                    stuck = watch.reason(observation, action, info["stamp"], info["takeover"])
                    if stuck and not ending:
                        _log.warning("The episode ends early, as a time-out: %s (task.stuck).", stuck)
                        ending = "timeout"
                    if policy and not ending:
                        self._require_sight(observation, info)
                        self._offer_excerpt(recorder, labels)
                    self.on_tick()
            self._faults = 0
        except RobotError as error:
            self._note_fault(error)
            ending = "interrupted"
        except Quit:
            ending = "interrupted"
        finally:
            self._robot.hold()
        return None if self.requests.verdict == "discard" else self.requests.verdict or ending

    def _offer_excerpt(self, recorder: Recorder, labels: dict[str, Any]) -> None:
        if (stop := len(recorder)) % _EXCERPT_STEPS == 0:
            start = stop - _EXCERPT_STEPS
            self.on_excerpt(partial(recorder.excerpt, start, stop, robot_seconds=self.robot_seconds, **labels))

    def _require_sight(self, observation: Observation, info: dict[str, Any]) -> None:
        if reason := self.camera_fault(observation, info):
            self._robot.stop(reason)
            raise RobotError(f"Stopped the arm, because {reason}.")

    def _check_rate(self, episode: Episode) -> None:
        spec, period = episode.info.spec, episode.seconds / episode.info.steps
        if period > _SLOW_PERIOD * spec.period and not self._warned_of_rate:
            self._warned_of_rate = True
            _log.warning(
                "Steps run at %.1f Hz, not the %.1f Hz of task.rate_hz. Episodes keep their real times.",
                1 / period,
                spec.rate_hz,
            )
