"""The commands, on the real drivers of arms that take joint positions."""

from contextlib import closing

import numpy as np
import pytest
from helpers import PATIENT
from joint_cell import JointCell
from joint_holds import hold_trials
from probe import probing
from servo_chain import SHUT, ServoChain

from robot_rl.runs.sources import find_episodes

on_both = pytest.mark.parametrize("kind", ["so101", "ros2_control"])


@on_both
def test_it_conforms(kind, start, tmp_path):
    with JointCell(tmp_path, kind, "camera.size=16") as cell:
        keys = [key for key in cell.real if key.startswith(("robot", "namespace"))]
        result = start("conform", *keys, "robot.attended=false").finish()
    assert [warning["check"] for warning in result["warnings"]] == ["force stop"]  # the twin's sensor has no noise


@on_both
def test_the_death_of_our_node_leaves_the_arm_still(kind, tmp_path):
    with JointCell(tmp_path, kind, "camera.size=16") as cell:
        for (trial,) in hold_trials(cell, 1).values():
            assert trial["speed"] > 0.02
            assert trial["metres"] < 0.02


def test_a_leader_records_a_demonstration_on_an_so101(start, tmp_path):
    angles = np.array([0, 0, 0, 1.3, 0, SHUT + 1.0])
    with (
        JointCell(tmp_path, "so101", "camera.size=16") as cell,
        closing(ServoChain(tmp_path / "leader", angles, offsets=[7] * 6)) as leader,
        probing(cell.namespace) as probe,
    ):
        keys = [key for key in cell.real if not key.startswith(("teleop", "camera."))]
        command = start("record", *keys, *leader.overrides("teleop.leader"), *PATIENT, "episodes=1", "out=demos")

        def turn_until(done):
            def turn():
                angles[0] = 0.2 * np.sin(probe.clock.steady())
                leader.set_angles(angles)
                return done()

            probe.expect(turn)

        turn_until(lambda: probe.actor.content.get("phase") == "needs_start")
        probe.ask("operator/start")
        turn_until(lambda: probe.actor.content.get("phase") == "acting")
        angles[5], until = SHUT, probe.clock.steady() + 4
        turn_until(lambda: probe.clock.steady() > until)
        probe.ask("operator/success")
        assert command.finish()["episodes"] == 1
    (stored,) = find_episodes(tmp_path / "demos")
    state = stored.load().observations["state"]
    assert np.ptp(state[:, 1]) > 0.02
    assert state[-1, -1] < 0.1 < 0.9 < state[0, -1]
