"""Stops the targets, or the arm's node itself, while a `JointCell` moves, and watches the twin's tool come to rest."""

import os
import signal
import time

import numpy as np
from geometry_msgs.msg import PoseArray, PoseStamped
from hold_trials import coming_to_rest
from probe import probing

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE

CASES = {"targets_cease": None, "arm_frozen": signal.SIGSTOP, "arm_killed": signal.SIGKILL}


def hold_trials(cell, count, seed=0):
    """`count` results of `coming_to_rest` for each case. The tool goes to and fro along y, a full action ahead."""
    rng, path, results = np.random.default_rng(seed), [], {case: [] for case in CASES}
    with probing(cell.namespace) as probe:

        def note(message):
            path.append((messages.stamp_of(message), messages.to_pose(message.poses[0]).position))

        def lead(direction):
            here = messages.to_pose(probe.pose.message.pose)
            ahead = start.moved(np.eye(6)[1] * (here.position[1] - start.position[1] + 0.01 * direction))
            targets.publish(messages.pose_message(ahead, probe.header("base_link")))
            probe.spin_for(0.02)

        probe.create_subscription(PoseArray, "twin/state", note, 100)
        targets = probe.create_publisher(PoseStamped, "target_pose", RELIABLE)
        cell.start_arm()
        probe.expect(lambda: probe.pose.message and path)
        start = messages.to_pose(probe.pose.message.pose)
        for case, how in [*CASES.items()] * count:
            probe.expect(lambda: probe.pose.age < 0.05 and targets.get_subscription_count())
            direction, began = np.sign(start.position[1] + 0.01 - path[-1][1][1]), path[-1][1][1]
            distance, deadline = rng.uniform(0.015, 0.025), time.time() + 30
            while abs(path[-1][1][1] - began) < distance:
                assert time.time() < deadline
                lead(direction)
            struck = time.time()
            if how:
                os.kill(cell.arm.pids["arm"], how)
            probe.spin_for(1.0)
            results[case].append(coming_to_rest(path, struck))
            if how == signal.SIGSTOP:
                os.kill(cell.arm.pids["arm"], signal.SIGCONT)
            elif how:
                cell.arm.stop()
                cell.start_arm()
    return results
