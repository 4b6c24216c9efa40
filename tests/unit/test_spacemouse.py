"""pyspacemouse's real parser on report bytes, and what becomes of its axes and buttons."""

import time

import numpy as np
import pyspacemouse
import pytest
from fake_hid import Enumeration, Mouse
from helpers import ManualClock

from robot_rl.acting.operator_requests import OperatorRequests
from robot_rl.acting.status import ActorStatus
from robot_rl.control.teleop import Buttons, TeleopMux
from robot_rl.core.errors import DeviceError
from robot_rl.core.pose import Pose
from robot_rl.drivers.hid import known_ids
from robot_rl.drivers.replug import Replugged
from robot_rl.drivers.spacemouse import SpaceMice
from robot_rl.drivers.stick import TeleopSettings

PUSH = np.array([0.1, -0.2, 0.3, -0.4, 0.5, -0.6])


@pytest.fixture
def hid(tmp_path, monkeypatch):
    monkeypatch.setattr("pyspacemouse.api.Enumeration", lambda: Enumeration(tmp_path))
    return tmp_path


def test_a_cap_pushed_away_from_the_user_is_forward(hid):
    mouse, device = Mouse(hid), SpaceMice(1)
    mouse.send(bytes.fromhex("01 0000 a2fe 0000 0000 0000 0000"))  # Y = -350
    assert device.read(None)[0] == pytest.approx([1, 0, 0, 0, 0, 0])


@pytest.mark.parametrize("model", ["wireless", "compact"])
def test_sixty_queued_reports_give_the_newest_axes_and_the_one_press(hid, model):
    mouse, device = Mouse(hid, f"hidraw0.{model}"), SpaceMice(1)
    for share in np.linspace(0, 1, 60):
        mouse.push(share * PUSH)
        if 0.5 < share < 0.52:
            mouse.click(1)
    axes, buttons = device.read(None)
    assert (axes, buttons) == (pytest.approx(PUSH, abs=0.003), [0, 1])
    assert device.read(None)[1] == [0, 0]


def test_the_last_axes_are_not_held_once_reports_stop(hid):
    mouse, device = Mouse(hid), SpaceMice(1)
    mouse.push(PUSH)
    assert device.read(None)[0].any()
    time.sleep(0.25)
    assert not device.read(None)[0].any()
    mouse.click(0)
    assert not device.read(None)[0].any()
    mouse.push(-PUSH)
    assert device.read(None)[0] == pytest.approx(-PUSH, abs=0.003)


def test_the_right_button_is_button_one_on_a_universal_receiver_too(hid):
    mouse, device = Mouse(hid, "hidraw0.receiver"), SpaceMice(1)
    mouse.click(1)
    assert np.flatnonzero(device.read(None)[1]).tolist() == [1]


def test_two_devices_act_as_one_with_four_buttons(hid):
    first, second = Mouse(hid), Mouse(hid, "hidraw1.compact")
    device = SpaceMice(2)
    first.push(0.1 * PUSH)
    second.push(PUSH)
    second.click(0)
    assert device.read(None) == (pytest.approx(PUSH, abs=0.003), [0, 0, 1, 0])
    with pytest.raises(DeviceError, match=r"Only 2 of teleop\.devices=3"):
        SpaceMice(3)


def test_an_unplugged_device_gives_nothing_until_it_returns(hid):
    mouse, clock = Mouse(hid), ManualClock()
    device = Replugged("The SpaceMouse", lambda: SpaceMice(1), clock)
    mouse.push(PUSH)
    mouse.unplug()
    for _ in range(2):
        assert device.use(lambda mice: mice.read(None)) is None
        clock.now += 1
    assert "No SpaceMouse" in device.problem
    mouse.plug_in()
    assert not device.use(lambda mice: mice.read(None))[0].any()
    assert not device.problem


def test_the_udev_rule_names_every_device_that_the_library_knows():
    old_receiver = (0x256F, 0xC62F)
    theirs = {(vendor, product) for _, vendor, product in pyspacemouse.get_supported_devices()}
    assert known_ids() == theirs | {old_receiver}


@pytest.mark.parametrize(
    ("settings", "shaped"),
    [
        ({"dead_zone": 0.2}, [0, 0.5, 1, 0, 0, -0.5]),
        ({"dead_zone": 0, "scale": [2, 0.5, 1, 1, 1, -1]}, [0.2, 0.3, 1, 0, 0, 0.6]),
        ({"dead_zone": 0, "frame": "facing"}, [-0.1, -0.6, 1, 0, 0, -0.6]),
        ({"dead_zone": 0, "frame": "tool"}, [0.1, -0.6, -1, 0, 0, 0.6]),
    ],
)
def test_dead_zone_scale_and_frame(settings, shaped):
    pointing_down = Pose.of([0, 0, 0], [1, 0, 0, 0])
    raw = [0.1, 0.6, 1.4, 0, 0, -0.6]
    assert TeleopSettings(kind="spacemouse", **settings).shape(raw, pointing_down) == pytest.approx(shaped)


def clicked(mux, button):
    for buttons in ([0, 0], np.eye(2, dtype=int)[button], [0, 0]):
        mux.report("hand", np.zeros(6), 0.0, buttons)


@pytest.mark.parametrize(
    ("phase", "button", "effect"),
    [
        ("needs_start", 1, {"started": True}),
        ("needs_confirm", 1, {"confirmed": True}),
        ("acting", 1, {"verdict": "success"}),
        ("acting", 0, {"verdict": "failure"}),
        ("resetting", 0, {"discards": ["last"], "episode": None}),
        ("resetting", 1, {}),
        ("needs_stick", 1, {}),
    ],
)
def test_a_button_does_what_is_due(phase, button, effect):
    requests, mux = OperatorRequests(ActorStatus(phase)), TeleopMux(0.2, ManualClock(), Buttons())
    requests.review.offer("last")
    mux.on_press = requests.press
    before = vars(requests) | vars(requests.review) | {"discards": [], "false_successes": []}
    clicked(mux, button)
    assert vars(requests) | vars(requests.review) == before | effect


@pytest.mark.parametrize(("buttons", "marks"), [(Buttons(), ([], ["last"])), (Buttons(discard=None), (["last"], []))])
def test_the_left_button_discards_the_last_episode_even_if_it_succeeded(buttons, marks):
    requests, mux = OperatorRequests(ActorStatus("resetting")), TeleopMux(0.2, ManualClock(), buttons)
    requests.review.offer("last", succeeded=True)
    mux.on_press = requests.press
    clicked(mux, 0)
    assert (requests.review.false_successes, requests.review.discards) == marks


def test_the_grippers_button_is_latched_until_read_and_judges_only_when_asked():
    status, mux = ActorStatus("acting"), TeleopMux(0.2, ManualClock(), Buttons(), gripper=True)
    requests = OperatorRequests(status)
    mux.on_press = requests.press
    clicked(mux, 0)
    assert (mux.stick().grip, mux.stick().source, requests.verdict) == ("gripper", "hand", None)
    mux.clear_grip()
    assert not mux.stick().grip
    status.phase = "needs_verdict"
    clicked(mux, 0)
    assert requests.verdict == "failure"


def test_a_button_that_is_down_from_the_start_is_no_press():
    requests, mux = [], TeleopMux(0.2, ManualClock(), Buttons())
    mux.on_press = lambda names, grips: requests.append(names)
    for _ in range(3):
        mux.report("hand", np.zeros(6), 0.0, [0, 1])
    assert not requests
