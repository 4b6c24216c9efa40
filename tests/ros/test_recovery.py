"""Nodes that crash or freeze, through real ROS nodes, in real time."""

import os
import signal

import numpy as np
from helpers import PATIENT, POINT_ARM, WITH_PLUGINS, alive, unique_namespace
from probe import swaying


def test_after_a_restart_a_real_arm_waits_for_a_person_even_unattended(start):
    namespace = unique_namespace()
    arm = [*POINT_ARM, "robot.attended=false", "camera=none", "teleop=external", f"namespace={namespace}", *PATIENT]
    limits = ["task.max_steps=2000", "recovery.restarts=1", "recovery.frozen_seconds=4"]
    command = start("record", *arm, *limits, "reward=button", "out=demos", env=WITH_PLUGINS)
    with swaying(namespace) as probe:
        for victim, how in (("controller", signal.SIGKILL), ("actor", signal.SIGSTOP)):
            probe.expect_mode("command")
            os.kill(command.pid_of(victim), how)
            command.wait_for_log(f"The {victim} node was killed by SIGKILL. It restarts")
            probe.expect_phase("needs_confirm")
            probe.expect(lambda: probe.controller.age < 0.1 and probe.controller.content["mode"] in ("stopped", "hold"))
            probe.spin_for(0.5)
            held = probe.position
            assert not probe.spin_until(lambda: probe.actor.content["phase"] != "needs_confirm", 1.5)
            np.testing.assert_allclose(probe.position, held, atol=1e-3)
            probe.ask("operator/confirm")
        probe.expect_mode("command")
    os.kill(command.pid_of("controller"), signal.SIGKILL)
    assert "controller node was killed by SIGKILL, so all nodes were stopped" in command.finish(status=1)["error"]
    assert not any(alive(command.pid_of(name)) for name in command.nodes)


def test_an_exception_in_a_node_is_logged_and_the_node_replaced(start, tmp_path):
    camera = ["camera.names=[eye]", "camera.sources.eye.kind=plugin", "camera.sources.eye.driver=plugins:FlakyCamera"]
    fuse = f"camera.sources.eye.options.fuse={tmp_path}/fuse"
    command = start(
        "cell", *POINT_ARM, "teleop=none", *camera, fuse, f"namespace={unique_namespace()}", env=WITH_PLUGINS
    )
    first = command.nodes["camera_eye"]
    (tmp_path / "fuse").touch()
    command.wait_for_log("The camera_eye node ended with status 1. It restarts")
    assert "ZeroDivisionError" in command.log
    assert alive(command.pid_of("camera_eye"))
    assert not alive(first)
