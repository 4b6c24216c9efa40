"""Keeps another driver's topics apart from ours, some of which have the same names."""

from collections.abc import Iterable

from robot_rl.core.errors import ConfigError
from robot_rl.nodes.common.base import JobNode

_OWN_TOPICS = ("target_pose", "current_pose", "wrench", "joint_states", "robot_description")


def refuse_own_topics(node: JobNode, key: str, theirs: Iterable[str]) -> None:
    """Raises `ConfigError` if one of `theirs`, which the setting `key` names, is ours in this namespace."""
    if shared := set(map(node.resolve_topic_name, theirs)) & set(map(node.resolve_topic_name, _OWN_TOPICS)):
        raise ConfigError(f"{key} names {min(shared)}, which is also ours. Choose another namespace=.")
