"""Throws random commands at a controller, and checks each target against limits that it works out itself."""

import time

import numpy as np
from helpers import ManualClock
from own_arms import chain_of
from scipy.spatial.transform import Rotation

from robot_rl.control.cartesian import CartesianLayer, JointReading
from robot_rl.control.controller import Controller
from robot_rl.control.joint_settings import JointSettings
from robot_rl.control.safety import SafetySettings
from robot_rl.control.task_limits import TaskLimits
from robot_rl.control.workspace import Workspace
from robot_rl.core.pose import Pose
from robot_rl.core.spec import Gains
from robot_rl.core.state import ArmState

LOW, HIGH, TURN = (0.4, -0.1, 0.0), (0.6, 0.1, 0.2), (0.1, 0.2, 0.5)
KEEP_OUT = {"low": (0.52, -0.05, 0.0), "high": (0.56, 0.05, 0.15)}
TICK, SLACK = 0.02, 1e-9


def count_violations(count, seed):
    rng, clock, limits = np.random.default_rng(seed), ManualClock(), SafetySettings()
    workspace = Workspace(low=LOW, high=HIGH, max_rotation=TURN, keep_out=[KEEP_OUT])
    controller = Controller(TaskLimits(workspace, limits, Gains()), "base", clock)
    commands = np.hstack([rng.normal([0.5, 0, 0.1], 0.15, (count, 3)), Rotation.random(count, rng).as_quat()])
    spoiled = np.flatnonzero(rng.random(count) < 0.2)
    commands[spoiled, rng.integers(7, size=len(spoiled))] = rng.choice([np.nan, np.inf, 1e300, -1e9, 0], len(spoiled))
    pose, targets = Pose.of([0.5, 0, 0.1], [1, 0, 0, 0]), []
    for command, source in zip(
        commands, rng.choice(["command", "reset"], count // 1000 + 1).repeat(1000), strict=False
    ):
        clock.now += TICK
        pose = controller.update(ArmState(pose, np.zeros(6), np.zeros(6)))
        targets.append(pose.as_list())
        controller.request(source, Pose(command[:3], command[3:]), "base", clock.now)

    positions, turns = np.array(targets)[:, :3], Rotation.from_quat(np.array(targets)[:, 3:])
    steps = np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=1)
    depth = np.minimum(positions - KEEP_OUT["low"], KEEP_OUT["high"] - positions).min(axis=1)
    sound = (
        (positions >= np.subtract(LOW, SLACK)).all(axis=1)
        & (positions <= np.add(HIGH, SLACK)).all(axis=1)
        & (np.abs((Rotation.from_quat([1, 0, 0, 0]).inv() * turns).as_rotvec()) <= np.add(TURN, SLACK)).all(axis=1)
        & (depth <= SLACK)
        & (steps <= limits.max_speed * TICK + SLACK)
        & (np.append(0, (turns[:-1].inv() * turns[1:]).magnitude()) <= limits.max_rotation_speed * TICK + SLACK)
    )
    return {
        "commands": count,
        "rejected": controller.rejected,
        "violations": int((~sound).sum()),
        "metres_moved": round(float(steps.sum()), 1),
        "beside_keep_out": int((depth > -0.005).sum()),
    }


def count_joint_violations(arm, folder, count, seed):
    """The same for the Cartesian layer, with targets anywhere, random pushes, and joints that lag or are blocked."""
    rng, chain, limits = np.random.default_rng(seed), chain_of(arm, folder), JointSettings()
    joints = rng.uniform(chain.low, chain.high) / 2
    layer, violations, at_a_limit, seconds = CartesianLayer(chain, limits, joints), 0, 0, []
    layer.gains = Gains(stiffness=3000, clip=0.01)
    for step in range(count):
        if step % 100 == 0:
            aim, blocked = rng.normal(0, 0.6, 3), rng.random(len(joints)) < 0.05
            turn = Rotation.random(1, rng)
        target = Pose(aim + rng.normal(0, 0.1, 3), (turn * Rotation.from_rotvec(rng.normal(0, 0.3, 3))).as_quat()[0])
        reading, before = JointReading(joints, np.zeros(len(joints)), wrench=rng.normal(0, 1, 6) ** 3), layer.command
        began = time.perf_counter()
        layer.observe(reading)
        command = layer.step(target, TICK)
        seconds.append(time.perf_counter() - began)
        room = [
            command - chain.low,
            chain.high - command,
            limits.max_speed * TICK - np.abs(command - before),
            limits.max_lead - np.abs(command - joints),
        ]
        violations += not np.min(room) >= -SLACK
        at_a_limit += np.min(room) < 1e-3
        joints = joints + np.where(blocked, 0, 0.6 * (command - joints))
    times = {f"step_ms_p{share}": round(1000 * float(np.percentile(seconds, share)), 3) for share in (50, 99)}
    return {"commands": count, "violations": violations, "steps_at_a_limit": int(at_a_limit), **times}
