"""rosbag2, in MCAP or SQLite. The rosbags library reads both, and needs no ROS."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from robot_rl.core.errors import DataError
from robot_rl.data.importing import bag_messages
from robot_rl.data.importing.bag_files import open_bag, read_messages
from robot_rl.data.importing.bag_steps import Stepper
from robot_rl.data.importing.outcome_names import looks_like
from robot_rl.data.importing.recording import Hints, Recording
from robot_rl.data.importing.topic_map import TopicMap

_KINDS: dict[str, Collection[str]] = {
    **dict.fromkeys(("pose", "command"), bag_messages.POSES),
    **dict.fromkeys(("gripper", "gripper_command", "action"), bag_messages.NUMBERS),
    **dict.fromkeys(("reward", "success", "running", "takeover"), bag_messages.SCALARS),
    "twist": bag_messages.TWISTS,
    "wrench": bag_messages.WRENCHES,
}
_READ_IN_PART = {"sensor_msgs/msg/JointState": "positions", "sensor_msgs/msg/Joy": "axes"}
_log = logging.getLogger(__name__)


def read(path: Path, hints: Hints) -> Iterator[Recording]:
    """`path` is a bag's folder, or its only file."""
    with open_bag(path) as reader:
        kinds = {_absolute(each.topic): each.msgtype for each in reader.connections if each.msgcount}
        topics = _made_absolute(hints.topics or TopicMap.of_our_cell(kinds))
        used = _check_topics(topics, kinds)
        if hints.topics:
            _warn_of_losses(path, topics, kinds, used)
        connections = [each for each in reader.connections if _absolute(each.topic) in used]
        stepper, left = Stepper(path, topics, kinds, hints), Counter[str]()
        for each in connections:
            left[each.topic] += each.msgcount
        for topic, nanoseconds, content in read_messages(reader, set(left)):
            left[topic] -= 1
            yield from stepper.take(_absolute(topic), (nanoseconds - reader.start_time) / 1e9, content)
        if short := [topic for topic, count in left.items() if count > 0]:
            raise ValueError(f"{left[short[0]]} messages of {short[0]} are missing")
        stepper.check_gripper_joint()
        yield from stepper.finish()
    for reason, count in stepper.skipped.items():
        _log.warning("%s: %d commands are not steps, because they came %s.", path, count, reason)
    for topic, count in stepper.unclaimed.items():
        _log.warning(
            "%s: %d times, %s rose only after its episode had ended, and does not count. "
            "A larger gap_seconds in the topic map waits longer after the last command.",
            *(path, count, topic),
        )


def _warn_of_losses(path: Path, topics: TopicMap, kinds: Mapping[str, str], used: Collection[str]) -> None:
    """What the user's map may have been meant to read, and does not."""
    if topics.gripper_command and topics.gripper_command not in kinds:
        _log.warning("%s has no messages on %s, so every step holds the gripper.", path, topics.gripper_command)
    for topic, kind in kinds.items():
        role = looks_like(topic) if topic not in used and kind in bag_messages.SCALARS else None
        if role and role not in topics.model_fields_set:
            _log.warning("%s of %s is left out. If it is the %s, write '%s: %s'.", topic, path, role, role, topic)
        if topic in (*topics.state, topics.action) and kind in _READ_IN_PART:
            _log.warning("Of %s in %s, only the %s are read.", topic, path, _READ_IN_PART[kind])


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _made_absolute(topics: TopicMap) -> TopicMap:
    return topics.model_copy(
        update={
            **{key: _absolute(getattr(topics, key)) for key in _KINDS if getattr(topics, key)},
            "state": tuple(map(_absolute, topics.state)),
            "cameras": {name: _absolute(topic) for name, topic in topics.cameras.items()},
        }
    )


def _check_topics(topics: TopicMap, kinds: Mapping[str, str]) -> set[str]:
    """The topics that the map names. Each must have messages, of a type that suits its key."""
    wanted = [(key, getattr(topics, key), allowed) for key, allowed in _KINDS.items() if getattr(topics, key)]
    wanted += [("state", topic, bag_messages.NUMBERS) for topic in topics.state]
    wanted += [(f"cameras.{name}", topic, bag_messages.FRAMES) for name, topic in topics.cameras.items()]
    for key, topic, allowed in wanted:
        # A gripper that was never told anything is no mistake.
        if topic not in kinds and key != "gripper_command":
            raise DataError(f"it has no messages on {topic}, the map's '{key}'. It has: {', '.join(sorted(kinds))}")
        if topic in kinds and kinds[topic] not in allowed:
            names = ", ".join(kind.rpartition("/")[2] for kind in allowed)
            raise DataError(f"{topic} is a {kinds[topic]}, and the map's '{key}' takes {names}")
    return {topic for _, topic, _ in wanted}
