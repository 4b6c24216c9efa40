"""A policy server as a base, through the nodes."""

import threading

import numpy as np
import pytest
from helpers import PATIENT
from policy_server import policy_server
from probe import probing

NAMES = ["agent.base.inputs.joints=joints", "agent.base.actions=joints", "agent.base.joint_unit=deg"]


def test_it_gets_the_arms_joints_and_the_arm_holds_once_it_hangs(start):
    hangs, ended = threading.Event(), threading.Event()

    def turn_the_base(request):
        if hangs.is_set():
            ended.wait(60)
        return np.tile([*(request["joints"] + [3, 0, 0, 0, 0]), 1], (3, 1))

    cell = ["task=so101_pick_place", "robot=twin_so101", "camera=none", "console.enabled=false", *PATIENT]
    with policy_server(turn_the_base) as (address, requests):
        command = start("deploy", f"base={address}", *NAMES, "agent.base.timeout=4", *cell)
        with probing(command.namespace) as probe:
            probe.expect(lambda: len(requests) > 3 and requests[-1]["joints"][0] > requests[2]["joints"][0] + 2)
            hangs.set()
            probe.spin_for(1.5)
            before = probe.position
            probe.spin_for(1.0)
            assert probe.position == pytest.approx(before, abs=0.001)
            assert abs(before[1]) < 0.07  # and not only because the workspace ends there
        error = command.finish(status=1)["error"]
        ended.set()
    assert "agent.base.timeout" in error or "does not answer" in error
    # Encoders count in 4096 steps a turn, and joints that were found from the pose would not.
    assert (steps := requests[-1]["joints"] / 360 * 4096) == pytest.approx(steps.round(), abs=0.01)
