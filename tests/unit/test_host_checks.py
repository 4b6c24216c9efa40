import os
import subprocess
import sys

import pytest
import torch
from fake_hid import plug_in
from helpers import ROOT, TINY_CONFIG

from robot_rl.core.errors import ConfigError
from robot_rl.evaluation.findings import Findings
from robot_rl.learning.device import prepare_device
from robot_rl.processes import discovery
from robot_rl.processes.host_checks import check_host
from robot_rl.processes.old_ros import find_old_nodes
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


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


def checked(root, overrides):
    findings = Findings()
    check_host(load_config(overrides), findings, root)
    return {finding.check: finding for finding in findings.all}


@pytest.mark.parametrize(("overrides", "status"), [(LAB, "failure"), ([], "warning")])
def test_only_what_the_cell_needs_is_a_failure(tmp_path, overrides, status):
    found = checked(tmp_path, overrides)
    assert {found[check].status for check in ("SpaceMouse", "RealSense", "real-time kernel")} == {status}


def test_a_device_that_cannot_be_opened_is_named_with_the_udev_rule(tmp_path):
    write(tmp_path, FILES)
    found = checked(tmp_path, LAB)
    assert found["RealSense"].status == found["real-time kernel"].status == "ok"
    assert found["SpaceMouse"].detail == f"cannot open {tmp_path}/dev/hidraw3"
    assert "70-robot-rl.rules" in found["SpaceMouse"].fix


def test_on_x86_a_realsense_needs_its_video_files(tmp_path, monkeypatch):
    write(tmp_path, FILES | {"sys/bus/usb/devices/2-1/2-1:1.0/video4linux/video4/name": ""})
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    assert checked(tmp_path, LAB)["RealSense"].detail == f"cannot open {tmp_path}/dev/video4"


def test_a_spacemouse_is_named_by_its_port_or_by_its_unknown_id(tmp_path):
    plug_in(tmp_path, "unknown", "usb-a-1", 0)
    assert "256f:c6fe" in checked(tmp_path, LAB)["SpaceMouse"].detail
    plug_in(tmp_path, "receiver", "usb-a-2", 1, 5)
    assert checked(tmp_path, LAB)["SpaceMouse"].detail == "at usb-a-2"


def test_a_humble_node_in_our_domain_is_refused_and_one_in_another_is_named(tmp_path, monkeypatch):
    proc, row = tmp_path / "proc", "0: 00000000:{:04X} 00000000:0000 07 0:0 00:0 0 1000 0 {}"
    sockets = ["header", row.format(7400 + 3 * 250 + 10, 111), row.format(7410, 222), row.format(44321, 112)]
    write(proc, {"net/udp": "\n".join(sockets), "8/comm": "ros2_control_no", "9/comm": "rviz2"})
    write(proc, {"8/maps": "r-xp /opt/ros/humble/lib/librcl.so", "9/maps": "r-xp /opt/ros/jazzy/lib/librcl.so"})
    for pid, inode in ((8, 111), (8, 112), (9, 222)):
        (proc / f"{pid}/fd").mkdir(exist_ok=True)
        (proc / f"{pid}/fd/{inode}").symlink_to(f"socket:[{inode}]")
    monkeypatch.setattr(discovery, "find_old_nodes", lambda: find_old_nodes(proc))
    monkeypatch.delenv("ROS_DISTRO", raising=False)
    monkeypatch.setenv("ROS_DOMAIN_ID", "0")
    discovery.check_ros()
    assert "(process 8) runs ROS 2 Humble or older in ROS_DOMAIN_ID=3" in checked(tmp_path, [])["older ROS 2"].detail
    monkeypatch.setenv("ROS_DOMAIN_ID", "3")
    with pytest.raises(ConfigError, match=r"ros2_control_no .* can crash"):
        discovery.check_ros()


def test_a_gpu_that_torch_cannot_use_is_named(tmp_path, monkeypatch):
    write(tmp_path, {"nvidia-smi": "#!/bin/sh\necho GeForce GTX 1080"})
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    found = checked(tmp_path, ["agent.device=cuda"])
    assert (found["GPU"].status, found["torch on the GPU"].status) == ("ok", "failure")
    assert "torch finds no CUDA device" in found["torch on the GPU"].detail


def test_a_gpu_that_is_listed_but_runs_no_kernel_is_not_learned_on(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    assert prepare_device(TINY_CONFIG.agent).type == "cpu"
    with pytest.raises(ConfigError, match="no kernel image"):
        prepare_device(TINY_CONFIG.agent.model_copy(update={"device": "cuda"}))


def test_the_tests_start_beside_the_pytest_plugins_of_a_sourced_ros(tmp_path):
    points = "[pytest11]\nlaunch_testing = clashing\nlaunch_ros = clashing\nlaunch_pytest = clashing"
    files = {"ros-1.dist-info/entry_points.txt": points, "ros-1.dist-info/METADATA": "Name: ros\nVersion: 1"}
    write(tmp_path, files | {"clashing.py": "def pytest_collect_file(gone): ...", "test_any.py": "def test_any(): ..."})
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--confcutdir=.", "test_any.py"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
