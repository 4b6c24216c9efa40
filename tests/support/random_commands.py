"""Throws random commands at a controller, and checks each target against limits that it works out itself."""

import numpy as np
from helpers import ManualClock
from scipy.spatial.transform import Rotation

from robot_rl.control.controller import Controller
from robot_rl.control.safety import SafetySettings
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
    controller = Controller(workspace, limits, Gains(), "base", clock)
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
