"""Pushing, two steps in order, the obstacle and the lab tasks, and what they need of a scene and a reset."""

import numpy as np
import pytest

from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Pose, norm
from robot_rl.core.seeds import start_seed
from robot_rl.evaluation.tally import compare, score
from robot_rl.settings.loading import load_config
from robot_rl.twin.skills import TOOL_DOWN

ALONE = ("camera.names=[]", "teleop=none", "agent.nudge=0")


class Beeline:
    """A policy that heads straight for the point that `aim` finds in the twin's truth."""

    version = None

    def __init__(self, robot, aim):
        self._twin, self._aim = robot.twin, aim

    def act(self, observation):
        truth = self._twin.truth()
        offset = truth.tool.offset_to(Pose.of(self._aim(truth), TOOL_DOWN))
        return truth.tool.to_own_axes(offset / np.repeat([0.008, 0.06], 3)).clip(-1, 1).astype(np.float32)


def pressing(name):
    def aim(truth):
        button = truth.bodies[name].position
        return [*button[:2], 0.005 if norm((button - truth.tool.position)[:2]) < 0.005 else 0.035]

    return aim


@pytest.mark.parametrize("task", ["push", "buttons", "obstacle", "lab_peg", "lab_usb"])
def test_the_operator_demonstrates_the_task(lockstep, task):
    actor, _ = lockstep(f"task={task}", "camera.names=[]", demonstrate=True)
    info = actor.run_episode(None, "demo", 0, start_seed("demo", 100, 0)).info
    assert (info.ending, info.collided) == ("success", False if task == "obstacle" else None)


def test_green_first_is_a_failure_that_the_next_episode_has_forgotten(lockstep):
    actor, robot = lockstep("task=buttons", *ALONE, "task.max_steps=30")
    lost = actor.run_episode(Beeline(robot, pressing("green")), "trial", 0, 1)
    assert (lost.info.ending, lost.info.by_operator, lost.rewards.any()) == ("failure", False, False)
    halfway = actor.run_episode(Beeline(robot, pressing("red")), "trial", 1, 1)
    assert (halfway.info.ending, robot.twin.truth().memory) == ("timeout", {"order": ["red"]})
    assert robot.twin.model.geom("red_lamp").rgba[0] > 0.9 > robot.twin.model.geom("green_lamp").rgba[0]


def test_a_puck_that_leaves_the_mat_is_a_failure(lockstep):
    _, robot = lockstep("task=push", *ALONE)
    twin = robot.twin
    for x, failed in ((0.565, False), (0.575, True), (0.5, True)):  # putting it back does not help
        twin.data.joint(twin.model.body("puck").jntadr[0]).qpos[0] = x
        twin.tick()
        assert twin.failed == failed


def test_the_straight_way_hits_the_wall_and_is_counted(lockstep):
    actor, robot = lockstep("task=obstacle", *ALONE, "task.max_steps=20")
    hit = actor.run_episode(Beeline(robot, lambda truth: [*truth.bodies["wall"].position[:2], 0.012]), "trial", 0, 1)
    assert robot.twin.truth().touching("wall", "tool")
    clear = actor.run_episode(Beeline(robot, lambda truth: [0.5, -0.065, 0.012]), "trial", 1, 1)
    assert [(each.info.ending, each.info.collided) for each in (hit, clear)] == [("timeout", True), ("timeout", False)]
    both, one = score([hit.info, clear.info], [2, 2], force_limit=3), score([hit.info], [2], force_limit=3)
    totals = compare(["both", "one"], [both, one])
    assert [(each["collisions"], each["within_force_limit"]) for each in (both, totals)] == [(1, 1), (2, 1)]


def test_a_task_names_its_cameras_unless_the_command_does(lockstep):
    actor, robot = lockstep("task=push", "teleop=none", "task.max_steps=1")
    seen = actor.run_episode(Beeline(robot, lambda truth: truth.tool.position), "trial", 0, 1).observations
    assert set(seen) == {"front", "wrist_1", "state"}
    assert load_config(["task=push", "camera.names=[wrist_1]"]).spec.camera_names == ["wrist_1"]
    assert load_config(["task=push", "camera=none"]).spec.camera_names == []


def test_only_the_reset_may_rise_above_the_wall(lockstep):
    actor, robot = lockstep("task=obstacle", *ALONE, "task.max_steps=15")
    heights, tick = [], robot.twin.tick
    robot.twin.tick = lambda: (tick(), heights.append(robot.twin.arms[0].state.pose.position[2]))
    robot.reset(1)
    assert max(heights) > 0.035
    actor.run_episode(Beeline(robot, lambda truth: [0.5, -0.065, 0.1]), "trial", 0, 1)
    assert max(heights[-50:]) < 0.02


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("task.reset.room.high=[0.59,0.085,0.015]", "reset.room must contain the workspace"),
        ("task.reset.waypoints=[[0.5,0,0.07]]", "reset.waypoints must lie inside reset.room"),
        ("task.reset.room=null", "reset.waypoints must lie inside the workspace"),
        ("task.reset.position=[0.5,0,0.05]", "must lie inside the workspace"),
    ],
)
def test_a_reset_keeps_to_its_room_and_ends_in_the_workspace(override, message):
    with pytest.raises(ConfigError, match=message):
        load_config(["task=obstacle", override])


@pytest.mark.parametrize(("task", "target"), [("lab_peg", "object"), ("lab_usb", "socket")])
def test_clutter_neither_covers_the_target_nor_gives_it_away(task, target):
    scene, rng = load_config([f"task={task}"]).task.twin_scene(), np.random.default_rng(0)
    layouts = [scene.place(rng, []) for _ in range(300)]
    targets = np.array([layout[target].position[:2] for layout in layouts])
    for name in ("masking_tape", "black_tape", "washer", "small_washer", "nut"):
        spots = np.array([layout[name].position[:2] for layout in layouts])
        assert np.linalg.norm(spots - targets, axis=1).min() > 0.02
        assert np.abs(np.corrcoef(spots.T, targets.T)[:2, 2:]).max() < 0.3
