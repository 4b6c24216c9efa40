"""The launch files and the limits on imports."""

import importlib.util
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import ROOT

from robot_rl.cli.launch import arguments_for
from robot_rl.core.errors import ConfigError
from robot_rl.processes.discovery import check_ros, discovery_variables

LAUNCH_FILES = sorted((ROOT / "launch").glob("*.launch.py"))


def test_launch_arguments_become_overrides_and_stay_text():
    assert arguments_for("train", ["task:=reach", "run_dir:=my run:=$(x)"]) == [
        "train",
        "task=reach",
        "run_dir=my run:=$(x)",
    ]


@pytest.mark.skipif(importlib.util.find_spec("launch_ros") is None, reason="launch_ros has no wheel")
@pytest.mark.parametrize("path", LAUNCH_FILES, ids=lambda path: path.name)
def test_each_launch_file_runs_its_command(path):
    from launch import LaunchContext
    from launch.launch_description_sources import get_launch_description_from_python_launch_file

    (opaque,) = get_launch_description_from_python_launch_file(str(path)).entities
    (process,) = opaque.execute(LaunchContext(argv=["task:=reach"]))
    assert [part[0].text for part in process.process_description.cmd[1:]] == [path.name.split(".")[0], "task=reach"]


def test_the_robot_side_loads_neither_torch_nor_mujoco():
    code = (
        "import sys, robot_rl.cli.cell, robot_rl.cli.record, robot_rl.nodes.actor, robot_rl.nodes.controller, "
        "robot_rl.nodes.reset; print(sorted({'torch', 'mujoco', 'cv2'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "[]\n"


def test_discovery_leaves_this_machine_only_for_named_peers():
    assert discovery_variables({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"})["FASTRTPS_DEFAULT_PROFILES_FILE"]
    peers = {"ROS_STATIC_PEERS": "127.0.0.2; 127.0.0.3"}
    variables = discovery_variables(peers)
    profile = ElementTree.parse(variables["FASTRTPS_DEFAULT_PROFILES_FILE"])
    named = [each.text for each in profile.iterfind(".//{*}initialPeersList//{*}address")]
    assert named == ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
    assert discovery_variables(peers | variables) == variables  # a node does not take it for the user's profile
    own = {"FASTRTPS_DEFAULT_PROFILES_FILE": "lab.xml"}
    assert discovery_variables(peers | own) == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    with pytest.raises(ConfigError, match=r"'a\.\.b' of ROS_STATIC_PEERS"):
        discovery_variables({"ROS_STATIC_PEERS": "a..b"})


@pytest.mark.skipif(importlib.util.find_spec("ros_wheels_bootstrapper") is None, reason="needs the ROS 2 wheels")
def test_the_wheels_refuse_to_mix_with_a_sourced_ros(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    check_ros()  # a colcon workspace alone is fine
    (tmp_path / "lib" / "librcl.so").touch()
    with pytest.raises(ConfigError, match="clash"):
        check_ros()
