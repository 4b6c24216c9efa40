"""Turns a bag's stream of messages into episodes of steps. Times are the recorder's, in seconds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.errors import DataError
from robot_rl.data.importing.bag_arm import to_arm
from robot_rl.data.importing.bag_events import Events, commands_by_step, flags_by_step, rewards_by_step
from robot_rl.data.importing.bag_messages import decode
from robot_rl.data.importing.gripper import PRESS
from robot_rl.data.importing.limits import require_steps
from robot_rl.data.importing.recording import Hints, Recording, column, rows, to_flags
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.data.importing.views import ViewCutter

_Latest = dict[str, tuple[float, bytes]]
"""The time and content of each topic's newest message. Only those that a step uses are ever decoded."""
_RATE_TOLERANCE = 0.2
_GRIPPER = "gripper"  # in `_Latest`: the newest message that has the gripper's joint. A topic starts with a slash.


class Stepper:
    """A command begins a step, whose observation is what the recorder had received by then.

    An episode ends at success, when `running` turns false, or when the commands pause.
    """

    def __init__(self, path: Path, topics: TopicMap, kinds: Mapping[str, str], hints: Hints) -> None:
        self._path, self._topics, self._kinds, self._hints = path, topics, kinds, hints
        self._clock = topics.command or topics.action or ""
        self._period = 1 / hints.rate_hz if hints.rate_hz else 0.0
        self._gap = max(topics.gap_seconds, 2.5 * self._period)
        self._latest: _Latest = {}
        self._now = self._due = self._commanded_at = -math.inf
        self._after: tuple[float, _Latest] | None = None
        self._other_joints: set[str] = set()
        self.skipped = Counter[str]()
        self.unclaimed = Counter[str]()
        """By topic: the rewards and successes that came when their episode had ended without one."""
        self._awaited: set[str] = set()
        self._events: dict[str, Events] = {"takeover": []}
        self._begin()

    def take(self, topic: str, time: float, content: bytes) -> Iterator[Recording]:
        """Take the next message, and give any episode that has ended."""
        if self._times:
            # If no command follows, the last observation is the one that the next step would have had.
            end = self._times[-1] + (self._period or (np.diff(self._times[-2:]).sum() or self._gap))
            if time > end and not self._after:
                self._after = (end, dict(self._latest))
            if time - self._commanded_at > self._gap:
                yield from self.finish()
        self._now = time
        self._note(topic, time, content)
        if topic == self._topics.running and not self._says(topic, self._latest):
            yield from self.finish()
        if topic == self._clock:
            yield from self._command(time)

    def finish(self) -> Iterator[Recording]:
        """End the episode under way, if there is one."""
        if not self._times:
            return
        time, latest = self._after or (self._now, self._latest)
        self._observe(time, latest)
        topics, steps, times = self._topics, len(self._actions), np.array(self._times)
        self._check_rate(times)
        vectors = {name: self._stacked(self._vectors[name], topic) for name, topic in topics.observed.items()}
        actions = self._stacked(self._actions, self._clock)
        targets = commands_by_step(self._events["gripper_command"], times)
        rewards = rewards_by_step(self._events["reward"], times)
        # Success may show a moment after the last step, while the arm settles.
        success = self._succeeded or self._says(topics.success, latest) or self._says(topics.success, self._latest)
        successes = np.append(np.zeros(steps - 1, bool), success)
        joints = self._joints.get("gripper", ())
        outcomes = ((topics.success, success), (topics.reward, rewards.max() > 0))
        self._awaited = {topic for topic, came in outcomes if topic and not came}
        yield Recording(
            self._path,
            vectors,
            self._cutter,
            np.column_stack([actions, np.nan_to_num(targets, nan=-1.0)]) if topics.gripper_command else actions,
            column(rewards, steps, topics.reward) if topics.reward else None,
            successes=successes if topics.success else None,
            takeovers=flags_by_step(self._events["takeover"], times) if topics.takeover else None,
            timestamps=times,
            to_arm=partial(to_arm, topics, vectors, actions, targets, self._frame_ids, joints) if topics.pose else None,
        )
        self._begin()

    def _begin(self) -> None:
        self._cutter = ViewCutter(self._hints.views, self._topics.cameras)
        self._times: list[float] = []
        self._vectors: dict[str, list[NDArray]] = defaultdict(list)
        self._actions: list[NDArray] = []
        # A takeover lasts until its topic says otherwise, even into the next episode.
        self._events = {"reward": [], "gripper_command": [], "takeover": self._events["takeover"][-1:]}
        self._succeeded = False
        self._joints: dict[str, tuple[str, ...]] = {}
        self._frame_ids: dict[str, str] = {}
        self._after = None

    def _note(self, topic: str, time: float, content: bytes) -> None:
        """Keep a message for the next observation, and any value that a later message must not wipe out."""
        topics = self._topics
        self._latest[topic] = (time, content)
        if topic == topics.gripper:
            # A gripper may share its topic with the arm, each in messages of its own.
            joint = topics.gripper_joint
            if not joint or joint in (joints := decode(self._kinds[topic], content).joints):
                self._latest[_GRIPPER] = (time, content)
            else:
                self._other_joints.update(joints)
        # Our own actor looks at its sensor once a step, and goes on through a flicker. Others may send one pulse.
        if topic == topics.success and self._times and self._hints.topics:
            self._succeeded = self._succeeded or self._says(topic, self._latest)
        if topic in self._awaited and not self._times and self._numbers(topic, self._latest)[0] > 0:
            self._awaited.remove(topic)
            self.unclaimed[topic] += 1
        for key, events in self._events.items():
            if topic == getattr(topics, key):
                if not self._times:
                    events.clear()
                values = self._numbers(topic, self._latest)
                if len(np.unique(values)) != 1:
                    raise DataError(f"{topic}, the map's '{key}', has {len(values)} values in a message, not one")
                events.append((time, float(to_flags(values, topic)[0] if key == "takeover" else values[0])))

    def _command(self, time: float) -> Iterator[Recording]:
        topics, since, self._commanded_at = self._topics, time - self._commanded_at, time
        if topics.running and not self._says(topics.running, self._latest):
            return
        # Of commands that come faster than the rate, the one nearest to each step's time is taken.
        if self._times and time < self._due - min(since, self._period) / 2:
            self.skipped["faster than task.rate_hz"] += 1
            self._keep_grip()
            return
        self._after = None
        if self._succeeded or self._says(topics.success, self._latest):
            if not self._times:
                self.skipped[f"while {topics.success} was still true"] += 1
            yield from self.finish()
        elif not self._times and self._silent(time, self._latest):
            self.skipped["while a topic of the observation was silent"] += 1
        else:
            on_time = bool(self._times) and abs(time - self._due) < self._period / 2
            self._due = (self._due if on_time else time) + self._period
            self._observe(time, self._latest)
            self._actions.append(self._numbers(self._clock, self._latest))
            require_steps(len(self._actions))

    def _keep_grip(self) -> None:
        """An action that is thinned out may be the only one that moves the gripper."""
        if self._topics.action and self._topics.pose:
            action = self._numbers(self._clock, self._latest)
            if action.shape == self._actions[-1].shape == (7,) and abs(self._grip(action)) > PRESS:
                self._actions[-1][6] = action[6]

    def _grip(self, action: NDArray) -> float:
        return float(action[6] if self._topics.command_open is None else self._topics.to_grips(action[6:])[0])

    def _silent(self, time: float, latest: _Latest) -> list[str]:
        topics = self._topics
        needed = {_GRIPPER if name == _GRIPPER else topic: topic for name, topic in topics.observed.items()}
        needed |= {topics.cameras[name]: topics.cameras[name] for name in self._cutter.cameras}
        return [topic for key, topic in needed.items() if key not in latest or time - latest[key][0] > self._gap]

    def check_gripper_joint(self) -> None:
        """At the end of the bag."""
        if self._other_joints and _GRIPPER not in self._latest:
            raise DataError(
                f"{self._topics.gripper} has no joint '{self._topics.gripper_joint}', the map's 'gripper_joint'. "
                f"It has: {', '.join(sorted(self._other_joints))}"
            )

    def _observe(self, time: float, latest: _Latest) -> None:
        topics = self._topics
        # The last observation may lie a whole gap after the last command, when the recording has stopped.
        if silent := self._silent(self._times[-1] if self._after else time, latest):
            raise DataError(
                f"{silent[0]} is silent for over {self._gap:g} s within an episode, {time:.1f} s into the bag. "
                "If it is meant to be, raise gap_seconds in the topic map"
            )
        self._times.append(time)
        for name, topic in topics.observed.items():
            self._vectors[name].append(self._vector(name, topic, latest))
        for name in self._cutter.cameras:
            self._cutter.add(name, self._numbers(topics.cameras[name], latest))

    def _vector(self, name: str, topic: str, latest: _Latest) -> NDArray:
        content = latest[_GRIPPER if name == _GRIPPER else topic][1]
        values, self._frame_ids[topic], joints = decode(self._kinds[topic], content)
        if name == _GRIPPER and (joint := self._topics.gripper_joint):
            values, joints = values[[joints.index(joint)]], (joint,)
        if self._joints.setdefault(name, joints) != joints:
            raise DataError(
                f"the messages of {topic} name different joints: {', '.join(self._joints[name])}, then "
                f"{', '.join(joints)}. For a gripper, pick one with gripper_joint; else record each on its own topic"
            )
        return values

    def _numbers(self, topic: str, latest: _Latest) -> NDArray:
        values, self._frame_ids[topic], _ = decode(self._kinds[topic], latest[topic][1])
        return values

    def _says(self, topic: str | None, latest: _Latest) -> bool:
        return bool(topic and topic in latest and to_flags(self._numbers(topic, latest), topic)[0])

    def _check_rate(self, times: NDArray) -> None:
        if self._period and len(times) > 3:
            period = float(np.median(np.diff(times[:-1])))
            if period > self._period * (1 + _RATE_TOLERANCE):
                raise DataError(
                    f"{self._clock} comes at {1 / period:.3g} Hz, less than task.rate_hz={1 / self._period:g}"
                )

    @staticmethod
    def _stacked(values: list[NDArray], topic: str) -> NDArray:
        if len({each.shape for each in values}) > 1:
            raise DataError(f"the messages of {topic} differ in their number of values")
        return rows(values, len(values), topic)
