"""The SO-101's drivers and Feetech's SDK, against servos on a pseudo-terminal with the twin behind them."""

import itertools
import json
import os
import termios
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
import scservo_sdk
from helpers import ManualClock
from own_arms import SO101
from servo_chain import GOAL, HEAT, SHUT, TORQUE_LIMIT, TORQUE_ON, ServoChain, answer_now

from robot_rl.control.kinematics import Chain
from robot_rl.control.urdf import read_urdf
from robot_rl.core.errors import ConfigError, DeviceError, RobotError
from robot_rl.core.pose import Pose, norm
from robot_rl.drivers.guard import GuardedArm, GuardedGripper
from robot_rl.drivers.leader import LeaderArm
from robot_rl.drivers.servo_bus import ServoBus
from robot_rl.drivers.servo_calibration import find_calibration, read_calibration
from robot_rl.drivers.settings import ServoBusSettings
from robot_rl.drivers.so101 import So101, So101Gripper
from robot_rl.settings.loading import load_config
from robot_rl.settings.twins import build_twin

REAL = load_config(["robot=so101", "task=so101_pick_place", "camera=none"])
TWIN = load_config([*SO101, "camera=none"])
POSTURE = [0.1, 0.0, 0.2, 1.2, 0.0, SHUT + 0.7]


def open_bus(servos):
    return ServoBus(ServoBusSettings(port=str(servos.port), calibration=str(servos.calibration)), "follower", "bus")


class Desk:
    def __init__(self, stack, folder):
        self.twin, self.clock = build_twin(TWIN), ManualClock()
        self.simulated = self.twin.arms[0]
        self.simulated.driven_from_outside = True
        self.servos = stack.enter_context(closing(ServoChain(folder, [*self.simulated.reading.positions, SHUT + 0.7])))
        chain = Chain(read_urdf("so101"), "base_link", "gripper_frame_link")
        driver = So101(open_bus(self.servos), chain, REAL.robot.joints, self.clock.steady)
        self.arm = stack.enter_context(closing(GuardedArm(driver, REAL.task.gains, 0.2, False, self.clock)))
        self.gripper = GuardedGripper(So101Gripper(driver, REAL.robot.gripper), self.clock.steady)
        self.start = self.run(3).pose

    @property
    def position(self):
        return self.simulated.true_state.pose.position

    def run(self, ticks, offset=None):
        for _ in range(ticks):
            if offset is not None:
                self.arm.set_target(self.start.moved(np.pad(offset, (0, 3))))
            self.clock.now += 0.02
            report, self.opening = self.arm.tick(), self.gripper.tick()
            self.twin.tick()
            self.servos.exchange(self.simulated)
        return report


@pytest.fixture(autouse=True)
def patient_sdk(monkeypatch):
    """The SDK spins for 50 ms of wall time, in which a busy machine may never run the servos' thread."""
    milliseconds = itertools.count()

    def wait_a_millisecond(port):
        answer_now()
        return next(milliseconds)

    monkeypatch.setattr(scservo_sdk.PortHandler, "getCurrentTime", wait_a_millisecond)


@pytest.fixture
def desk(tmp_path):
    with ExitStack() as stack:
        yield Desk(stack, tmp_path)


@pytest.fixture
def servos(tmp_path):
    with closing(ServoChain(tmp_path, POSTURE)) as servos:
        yield servos


def test_nothing_is_written_before_a_target_and_a_stale_goal_is_replaced_before_the_torque_comes_on(desk):
    assert desk.servos.writes == []
    assert norm(desk.start.position - desk.position) < 0.004
    report = desk.run(80, [0.02, 0.03, 0])
    assert report.pose.position == pytest.approx(desk.start.position + np.array([0.02, 0.03, 0]), abs=0.002)
    assert [address for address, _ in desk.servos.writes[:10]] == [GOAL] * 5 + [TORQUE_ON] * 5


def test_it_does_not_hunt_behind_a_slow_bus(desk):
    goals, tick = [desk.simulated.goals.copy()] * 2, desk.twin.tick

    def tick_late():
        goals.append(desk.simulated.goals.copy())
        desk.simulated.goals[:] = goals[-3]
        tick()

    desk.twin.tick = tick_late
    path = [desk.run(1, [0.02, 0.02, 0.02]).pose.position for _ in range(150)]
    assert np.ptp(path[100:], axis=0).max() < 0.0015


def test_the_gripper_works_at_a_share_of_its_torque(desk):
    for opening in (0, 1):
        desk.gripper.set_target(opening)
        desk.run(60, [0, 0, 0])
        assert desk.opening == pytest.approx(opening, abs=0.05)
    assert desk.servos.get(TORQUE_LIMIT)[5] == 300


FAULTS = {
    "elbow_flex is overloaded": (lambda s: s.errors.__setitem__(2, 32), lambda s: s.errors.__setitem__(2, 0)),
    "shoulder_lift is at 66 °C": (
        lambda s: s.registers[1].__setitem__(HEAT, 66),
        lambda s: s.registers[1].__setitem__(HEAT, 50),
    ),
    "wrist_flex on .* does not answer": (lambda s: s.absent.update([3, 4, 5]), lambda s: s.absent.clear()),
    "No servo answers": (lambda s: s.absent.update(range(6)), lambda s: s.absent.clear()),
    "check its USB cable": (ServoChain.close, ServoChain.plug),
}


@pytest.mark.parametrize("said", FAULTS)
def test_a_fault_holds_the_arm_up_until_it_is_mended_and_recovered(desk, said):
    cause, mend = FAULTS[said]
    desk.run(15, [0, 0.08, 0])
    cause(desk.servos)
    desk.run(4, [0, 0.08, 0])
    with pytest.raises(RobotError, match=said):
        desk.arm.recover()
    assert said.rpartition(" .* ")[2] in desk.arm.fault
    mend(desk.servos)
    desk.run(11, [0, 0.08, 0])
    held = desk.position
    desk.run(40, [0, 0.08, 0])
    assert norm(desk.position - held) < 0.002
    assert held[2] == pytest.approx(desk.start.position[2], abs=0.006)
    desk.arm.recover()
    desk.run(60, [0, 0, 0])
    assert norm(desk.position - desk.start.position) < 0.005
    desk.arm.close()
    assert (TORQUE_ON, 0) not in desk.servos.writes


def test_a_servo_that_lost_its_power_is_named(desk):
    desk.run(5, [0, 0, 0])
    desk.servos.registers[1][TORQUE_ON] = 0
    desk.run(2, [0, 0, 0])
    assert "shoulder_lift has gone limp" in desk.arm.fault
    assert not desk.servos.torque_on[1]


def test_a_process_that_stalls_after_a_write_does_not_blame_the_port(servos, monkeypatch):
    write = os.write

    def write_and_stall(descriptor, data):
        written = write(descriptor, data)
        time.sleep(0.15)
        return written

    with closing(open_bus(servos)) as bus:
        monkeypatch.setattr(os, "write", write_and_stall)
        assert bus.read().positions == pytest.approx(POSTURE, abs=0.002)


def test_a_process_that_stalls_before_it_looks_for_replies_does_not_blame_the_servos(servos, monkeypatch):
    read_port, looks = scservo_sdk.PortHandler.readPort, itertools.count()

    def look_too_early_and_stall(port, length):
        port.packet_start_time -= 1000
        return read_port(port, length) if next(looks) % 3 == 2 else b""

    with closing(open_bus(servos)) as bus:
        monkeypatch.setattr(scservo_sdk.PortHandler, "readPort", look_too_early_and_stall)
        assert bus.read().positions == pytest.approx(POSTURE, abs=0.002)


def test_a_port_that_takes_no_data_is_named(servos):
    with closing(open_bus(servos)) as bus, open(os.open(servos.port, os.O_WRONLY | os.O_NOCTTY), "wb") as port:
        termios.tcflow(port, termios.TCOOFF)
        with pytest.raises(DeviceError, match="takes no more data"):
            bus.read()


def test_another_arms_file_and_a_port_in_use_are_refused(servos, tmp_path):
    with closing(open_bus(servos)), pytest.raises(DeviceError, match="Another process has"):
        open_bus(servos)
    with closing(ServoChain(tmp_path / "leader", POSTURE, offsets=[5] * 6)) as other:
        servos.calibration = other.calibration
        with pytest.raises(ConfigError, match=r"shoulder_pan .* has the offset -1470, .* says 5"):
            open_bus(servos)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda file: file.pop("elbow_flex"), "no servo 'elbow_flex'"),
        (lambda file: file["gripper"].update(range_min=4000), "'gripper' has no range"),
        (lambda file: file["gripper"].update(id=1), "same id"),
        (lambda file: file["gripper"].update(drive_mode=1), r"gripper\.drive_mode"),
        (lambda file: file.update(homing_offset=[1, 2]), "Calibrate anew"),
    ],
)
def test_a_wrong_calibration_is_refused_by_name(servos, change, said):
    change(file := json.loads(servos.calibration.read_text()))
    servos.calibration.write_text(json.dumps(file))
    with pytest.raises(ConfigError, match=said):
        read_calibration(servos.calibration)


def test_the_only_calibration_that_lerobot_keeps_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path))
    with pytest.raises(ConfigError, match="Run lerobot-calibrate"):
        find_calibration(None, "follower", "key")
    for name in ("robots/so_follower/a.json", "teleoperators/so_leader/b.json", "teleoperators/so101_leader/c.json"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert find_calibration(None, "follower", "key").name == "a.json"
    with pytest.raises(ConfigError, match=r"several .*c\.json.*b\.json"):
        find_calibration(None, "leader", "key")


def test_a_leader_engages_without_a_jump_is_copied_and_lets_go_at_rest(servos):
    clock, chain = ManualClock(), Chain(read_urdf("so101"), "base_link", "gripper_frame_link")
    start = tool = Pose.of([0.5, 0.2, 0.3], [1, 0, 0, 0])  # nowhere near the leader's own pose
    scale, pushes = REAL.task.action_scale, []
    with closing(LeaderArm(open_bus(servos), scale, clock.steady)) as leader:

        def read(pan, tool, trigger=POSTURE[5]):
            clock.now += 0.02
            servos.set_angles([pan, *POSTURE[1:5], trigger])
            return leader.read(tool)

        for pan in [*np.linspace(0.1, 0.4, 60), *[0.4] * 40]:
            pushes.append(read(pan, tool)[0])
            tool = tool.moved(pushes[-1] * np.repeat([scale.translation, scale.rotation], 3) / 2)
        first, last = (chain.locate(np.array([pan, *POSTURE[1:5]]))[0].position for pan in (0.1, 0.4))
        assert tool.position - start.position == pytest.approx(last - first, abs=0.005)
        assert np.abs(np.diff(pushes, axis=0, prepend=0)).max() < 0.15
        assert not read(0.4, start)[0].any()  # it has let go, wherever the policy takes the tool
        assert not read(0.0, None)[0].any()  # brought back during a reset
        assert not read(0.0, start)[0].any()
        assert [read(0.0, start, SHUT + angle)[1] for angle in (0, 0.65, 1.5)] == [(1, 0), (0, 0), (0, 1)]
    assert servos.writes == []
