"""Builds the reward that a config describes."""

import math
from pathlib import Path

from robot_rl.acting.rewards.own_function import OwnFunction
from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.acting.rewards.sources import Combined, Condition, InARow, SensorReward, Stages
from robot_rl.core.errors import ConfigError
from robot_rl.core.protocols import Reward
from robot_rl.core.spec import ARMS, Spec
from robot_rl.data.classifier import ClassifierFile, require_views
from robot_rl.settings.config import Config


def build_reward(config: Config, backward: bool = False, spec: Spec | None = None) -> Reward:
    """For the config's own cell, or for stored episodes of `spec`."""
    return _build(config.reward.for_direction(backward), config, spec or config.spec, backward)


def check_reward(config: Config) -> None:
    """Raise now, before anything moves, what a node would: a missing file, other views, no gripper."""
    if not config.task.gym:
        for backward in config.task.directions:
            build_reward(config, backward)


def with_ground_truth(config: Config) -> Config:
    """The config by which a policy is scored: on the twin, a reward that it may have learned to fool is not asked."""
    task = config.task
    has_ground_truth = task.scene or (task.goal and not task.two_way)
    if config.robot.kind != "twin" or task.gym or not has_ground_truth:
        return config
    return config.model_copy(update={"reward": RewardSettings(kind="sensor" if task.scene else "pose")})


def _build(settings: RewardSettings, config: Config, spec: Spec, backward: bool) -> Reward:
    parts = [_build(part, config, spec, backward) for part in settings.parts or ()]
    frames = settings.frames
    source: Reward
    if settings.kind == "stages":
        source = Stages(parts)
    elif parts:
        source = Combined(parts, all if settings.kind == "all" else any)
    elif settings.path:
        from robot_rl.acting.rewards.classifier import Classifier

        file = ClassifierFile.read(Path(settings.path))
        require_views(file.header.views, spec.cameras, f"The classifier {settings.path}")
        source, frames = Condition(Classifier(file, settings.threshold)), frames or file.header.frames
    else:
        source = _plain_source(settings, config, spec, backward)
    return InARow(source, frames) if frames else source


def _plain_source(settings: RewardSettings, config: Config, spec: Spec, backward: bool) -> Reward:
    kind, arm = config.model_copy(update={"reward": settings}).reward_kind, ARMS.index(settings.arm or ARMS[0])
    if arm >= len(spec.arms):
        raise ConfigError("reward.arm=second needs task.second_arm.")
    if kind == "sensor":
        return SensorReward(backward)
    if kind == "pose":
        goal = settings.goal or config.task.goal
        assert goal  # the config has checked
        return Condition(lambda reading: goal.reached(reading.arms[arm].pose))
    if kind == "gripper":
        if not spec.arms[ARMS[arm]].gripper:
            raise ConfigError("A reward of kind 'gripper' needs task.gripper.")
        low, high = -math.inf if settings.above is None else settings.above, settings.below or math.inf
        return Condition(lambda reading: bool(low < (reading.arms[arm].opening or 0.0) < high))
    if settings.function:
        return Condition(OwnFunction(settings.function, arm))
    return Condition(lambda reading: False)  # the button: the operator's verdict ends the episode in the actor
