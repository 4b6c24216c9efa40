"""The real franky driver against franky-sim. Its wrench is always zero, so contact is tested on the twin."""

import os
import time

import numpy as np
import pytest
from franka_sim import LEAVE_IN_REFLEX, OBSTRUCT_HAND, franka_sim
from helpers import wait_for

from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import norm
from robot_rl.drivers.franka import Franka, FrankaHand
from robot_rl.drivers.guard import GuardedGripper
from robot_rl.settings.loading import load_config


@pytest.fixture(scope="module")
def simulator():
    with franka_sim() as running:
        yield running


@pytest.fixture(scope="module")
def franka(simulator):
    return [*simulator[1], "task=reach_pose", "camera=none"]


def connect(overrides):
    robot = load_config(overrides).robot
    return Franka(robot.host, robot.franka)


def test_payload_and_tool_reach_the_robot_and_it_is_left_idle(franka):
    arm = connect(franka)
    plain = wait_for(arm.read).pose
    arm.close()
    arm = connect([*franka, "robot.franka.tool_position=[0.01,0,0.05]", "robot.franka.payload_mass=0.4"])
    report, state = wait_for(arm.read), arm._robot.state
    arm.close()
    assert plain.to_own_axes(plain.offset_to(report.pose)) == pytest.approx([0.01, 0, 0.05, 0, 0, 0], abs=1e-3)
    assert (state.m_load, state.robot_mode.name) == (pytest.approx(0.4), "Idle")


def test_after_its_control_ends_the_arm_reports_a_fault_and_recovers_where_it_is(franka):
    arm = connect(franka)
    here = wait_for(arm.read).pose
    arm.set_target(here)
    wait_for(lambda: arm._robot.state.robot_mode.name == "Move", 5)
    arm._robot.stop()
    assert "preempted" in wait_for(lambda: (report := arm.read()) and report.fault)
    arm.set_target(here.moved(np.full(6, 0.02)))
    arm.recover()
    time.sleep(0.3)
    report = wait_for(arm.read)
    arm.close()
    assert not report.fault
    assert norm(report.pose.position - here.position) < 0.002


def test_the_hand_closes_and_opens_and_after_an_obstruction_takes_the_next_command(simulator, franka, monkeypatch):
    """On one connection: the simulator serves no second, and libfranka would wait for it for good."""
    robot = load_config(franka).robot
    hand = GuardedGripper(FrankaHand(robot.host, robot.gripper))

    def move(opening, spare_seconds=60):  # on a busy machine the simulator falls behind real time
        monkeypatch.setattr("robot_rl.drivers.franka._HAND_SPARE_SECONDS", spare_seconds)
        hand.set_target(opening)
        wait_for(lambda: (reading := hand.tick()) is None or abs(reading - opening) < 0.05)
        return hand.problem

    assert [move(0), move(1), move(0)] == ["", "", ""]
    simulator[0].send_signal(OBSTRUCT_HAND)
    time.sleep(0.2)
    assert "is obstructed" in move(1, spare_seconds=0)
    assert not move(1)


def test_an_arm_that_was_left_in_a_reflex_starts(simulator, franka):
    simulator[0].send_signal(LEAVE_IN_REFLEX)
    time.sleep(0.2)
    arm = connect(franka)
    report = wait_for(arm.read)
    arm.close()
    assert not report.fault


def test_only_the_control_loop_runs_in_real_time(franka):
    def real_time_threads():
        return [
            int(task) for task in os.listdir("/proc/self/task") if os.sched_getscheduler(int(task)) == os.SCHED_FIFO
        ]

    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(99))
    except PermissionError:
        pytest.skip("this user may not run in real time")
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    arm = connect(franka)
    idle = real_time_threads()
    arm.set_target(wait_for(arm.read).pose)
    moving = real_time_threads()
    arm.close()
    assert (idle, len(moving)) == ([], 1)
    assert moving != [os.getpid()]


def test_a_lost_robot_is_named():
    with franka_sim() as (server, overrides):
        arm = connect([*overrides, "camera=none"])
        arm.set_target(wait_for(arm.read).pose)
        server.kill()
        with pytest.raises(DeviceError, match=r"Check robot\.host"):
            wait_for(lambda: arm.read() and False, 10)
        with pytest.raises(DeviceError, match=r"Check robot\.host"):
            arm.recover()
