"""`record`, `teach` and `doctor`, on a cell whose arm and camera are plug-ins."""

import os
import pty
import subprocess

import numpy as np
import pytest
from device_bench import Bench
from helpers import POINT_ARM, ROOT, WITH_PLUGINS
from PIL import Image as Pillow
from probe import probing
from scripted_hand import GO, attend

from robot_rl.data.episodes import EpisodeStore
from robot_rl.settings.loading import load_config


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_second_recording_adds_what_the_first_left_open(bench, start, tmp_path):
    for episodes in (1, 2):
        command = start("record", *bench.cell, f"episodes={episodes}", "out=demos", env=bench.mouse.environment)
        with probing(bench.namespace) as probe:
            attend(probe, bench.mouse, bench.task, True, lambda run=command: run.process.poll() is not None, 40)
        assert command.finish()["episodes"] == len(EpisodeStore(tmp_path / "demos").episodes()) == episodes


def test_doctor_passes_a_healthy_cell(bench, start):
    start("cell", *bench.cell, "teleop=none", env=WITH_PLUGINS)
    with probing(bench.namespace) as probe:
        probe.expect_mode("hold")
        before = probe.position
        healthy = start("doctor", "task=reach_pose", f"namespace={bench.namespace}").finish()
        probe.spin_for(0.2)
        assert probe.position == pytest.approx(before)
    assert "teleop/joy rate" in [warning["check"] for warning in healthy["warnings"]]


def test_the_example_leader_arm_leads_the_tool(bench, start):
    leader, port = pty.openpty()
    os.set_blocking(leader, False)
    teleop = [f"teleop={ROOT}/examples/leader_arm.yaml", f"teleop.options.port={os.ttyname(port)}"]
    environment = {**WITH_PLUGINS, "PYTHONPATH": f"{WITH_PLUGINS['PYTHONPATH']}:{ROOT}/examples"}
    cell = [*POINT_ARM, "camera=none", f"namespace={bench.namespace}", "robot.attended=false"]
    start("record", *cell, *teleop, "out=demos", env=environment)
    with probing(bench.namespace) as probe:
        line = [b"0 0 0 0 0 0\n"]
        probe.expect(lambda: probe.pose.message)
        probe.create_timer(0.02, lambda: os.write(leader, line[0]))
        probe.expect_phase("acting")
        line[0], before = b"0 0 0 1 0 0\n", probe.position
        probe.expect_mode("command")
        line[0] = b"-0.1 0 0 1 0 0\n"  # a tip 0.26 m out moves 26 mm to the right
        probe.expect(lambda: np.abs(probe.position - before - [-0.0013, -0.026, 0]).max() < 0.001)


def test_teach_writes_the_poses_to_which_the_stick_took_the_arm(bench, start, tmp_path):
    command = start("teach", *bench.cell, "out=my task.yaml", env=bench.mouse.environment, stdin=subprocess.PIPE)
    pushes, positions = [(0, 0, -1), (0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, -1, 0)], []
    with probing(bench.namespace) as probe:
        for step, push in enumerate(pushes):
            probe.expect(lambda step=step: command.log.count("Guide the tool") > step and probe.pose.message)
            before = probe.position
            timer = probe.create_timer(0.02, lambda push=push: bench.mouse.push([*push, 0, 0, 0]))
            probe.expect(lambda before=before: np.abs(probe.position - before).max() > 0.015)
            timer.cancel()
            bench.mouse.push(np.zeros(6))
            probe.expect_mode("hold")
            probe.spin_for(0.15)
            positions.append(probe.position)
            if step % 2:
                bench.mouse.click(GO)
            else:
                os.write(command.process.stdin.fileno(), b"\n")
    result = command.finish()
    positions[1] = positions[1] + [0, 0, 0.01]  # the waypoint lies further out
    config = load_config([*bench.cell, f"task={result['out']}"])
    task = config.task
    assert (task.name, config.reward_kind) == ("my_task", "pose")
    assert np.array([task.goal.position, *task.reset.waypoints, task.reset.position]) == pytest.approx(
        np.array(positions[:3]), abs=1e-3
    )
    assert task.workspace.low == pytest.approx(np.min(positions, axis=0) - 0.01, abs=1e-3)
    assert [Pillow.open(path).size for path in result["previews"]] == [(480 + 360, 720)] * 2
