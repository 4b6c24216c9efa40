import pytest

from robot_rl.evaluation.findings import Findings
from robot_rl.processes.host_checks import check_host
from robot_rl.settings.loading import load_config

LAB = ["robot=franka", "robot.host=unused", "camera=realsense"]
FILES = {
    "sys/kernel/realtime": "1",
    "sys/class/hidraw/hidraw0/device/uevent": "HID_ID=0003:0000046D:0000C31C",  # a keyboard
    "sys/class/hidraw/hidraw3/device/uevent": "HID_ID=0003:0000256F:0000C635",
    "sys/bus/usb/devices/2-1/product": "Intel(R) RealSense(TM) Depth Camera 405",
    "sys/bus/usb/devices/2-1/idVendor": "8086",
    "sys/bus/usb/devices/2-1/busnum": "2",
    "sys/bus/usb/devices/2-1/devnum": "14",
    "dev/bus/usb/002/014": "",
}


def checked(root, overrides):
    findings = Findings()
    check_host(load_config(overrides), findings, root)
    return {finding.check: finding for finding in findings.all}


@pytest.mark.parametrize(("overrides", "status"), [(LAB, "failure"), ([], "warning")])
def test_only_what_the_cell_needs_is_a_failure(tmp_path, overrides, status):
    found = checked(tmp_path, overrides)
    assert {found[check].status for check in ("SpaceMouse", "RealSense", "real-time kernel")} == {status}


def test_a_device_that_cannot_be_opened_is_named_with_the_udev_rule(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    found = checked(tmp_path, LAB)
    assert found["RealSense"].status == found["real-time kernel"].status == "ok"
    assert found["SpaceMouse"].detail == f"cannot open {tmp_path}/dev/hidraw3"
    assert "70-robot-rl.rules" in found["SpaceMouse"].fix
