"""Which HID devices are one SpaceMouse, and which are used."""

import numpy as np
import pytest
from fake_hid import Enumeration, plug_in

from robot_rl.core.errors import DeviceError
from robot_rl.drivers.spacemouse import SpaceMice
from robot_rl.drivers.spacemouse_pair import SpaceMousePair

PUSH = np.array([0.1, -0.2, 0.3, -0.4, 0.5, -0.6])


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr("pyspacemouse.api.Enumeration", lambda: Enumeration(tmp_path / "dev"))
    return tmp_path


@pytest.mark.parametrize(("model", "interfaces"), [("receiver", 5), ("old_receiver", 2)])
def test_a_receiver_is_one_mouse_whose_right_button_is_one(root, model, interfaces):
    mouse, device = plug_in(root, model, "usb-a-1", 0, interfaces)[1], SpaceMice(1)
    mouse.push(PUSH)
    mouse.click(1)
    axes, buttons = device.read(None)
    assert (axes, np.flatnonzero(buttons).tolist()) == (pytest.approx(PUSH, abs=0.003), [1])
    with pytest.raises(DeviceError, match=r"Only 1 of teleop\.devices=2"):
        SpaceMice(2)


def test_ports_pick_a_mouse_and_the_order_of_two(root):
    first, (second,) = plug_in(root, "receiver", "usb-a-1", 0, 5)[3], plug_in(root, "compact", "usb-a-2", 5)
    first.push(PUSH)
    assert not SpaceMice(1, ["usb-a-2"]).read(None)[0].any()
    second.push(-PUSH)
    reports = SpaceMousePair(["usb-a-2", "usb-a-1"]).read_each()
    assert np.array([axes for axes, _ in reports]) == pytest.approx(np.array([-PUSH, PUSH]), abs=0.003)
    with pytest.raises(DeviceError, match=r"No SpaceMouse is at usb-b .* Found: usb-a-1, usb-a-2"):
        SpaceMice(1, ["usb-b"])


def test_an_unknown_product_is_named(root):
    plug_in(root, "unknown", "usb-a-1", 0)
    with pytest.raises(DeviceError, match=r"256f:c6fe is not a SpaceMouse .* teleop=spacenav"):
        SpaceMice(1)
