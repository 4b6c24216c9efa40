"""The description, TF, markers and RViz of a cell, and nodes that run alone."""

import os
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from helpers import unique_namespace, wait_for
from own_arms import SO101
from probe import probing
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from robot_rl.control.kinematics import Chain
from robot_rl.core.errors import ConfigError
from robot_rl.drivers.base import ArmReport
from robot_rl.nodes.common.base import LATCHED
from robot_rl.nodes.common.description import Description
from robot_rl.nodes.common.listeners import Latest
from robot_rl.processes import rviz
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config

EYE = ["camera.names=[eye]", "camera.sources.eye.kind=topic", "camera.sources.eye.topic=image"]


def test_nodes_run_alone_with_remapping_and_show_the_cell(start):
    namespace = unique_namespace()
    task = [*SO101, "camera.size=16", "task.workspace.keep_out=[{low:[0.24,0,0],high:[0.26,0.02,0.02]}]"]
    remaps = ["--ros-args", "-r", f"__ns:=/{namespace}", "-r", "current_pose:=tcp"]
    commands = [start("node", name, *task, *remaps) for name in ("twin", "controller")]
    with probing(namespace) as probe:
        description, pose = Latest(probe, String, "robot_description", LATCHED), Latest(probe, PoseStamped, "tcp")
        markers = Latest(probe, MarkerArray, "markers")
        probe.expect(lambda: description.message and pose.message and markers.message and markers.message.markers[3:])
        assert probe.pose.message is None
    assert {"tool", "wrist_optical", "front_optical"} <= set(Chain(description.message.data, "base", "tool").links)
    drawn = {marker.ns: marker for marker in markers.message.markers}
    assert list(drawn) == ["workspace", "keep_out", "target", "force"]
    assert (drawn["workspace"].scale.x, drawn["keep_out"].pose.position.x) == pytest.approx((0.11, 0.25))
    assert drawn["target"].pose.position.z == pytest.approx(pose.message.pose.position.z, abs=0.005)
    for command in commands:
        command.stop()


def test_an_unknown_node_is_refused(cli):
    assert "Did you mean 'controller'" in cli("node", "controler", fails=True)["error"]


def test_tf_places_each_link_and_camera_until_someone_else_publishes_it(monkeypatch):
    """tf2_msgs has no wheel, so the node and the message are stand-ins."""
    monkeypatch.setitem(sys.modules, "tf2_msgs", SimpleNamespace(__spec__=ModuleSpec("tf2_msgs", None)))
    monkeypatch.setitem(sys.modules, "tf2_msgs.msg", SimpleNamespace(TFMessage=SimpleNamespace))
    mount = ["camera.sources.eye.mount.link=gripper_frame_link", "camera.sources.eye.mount.position=[0,0,0.1]"]
    config = load_config(["robot=so101", "task=so101_pick_place", *EYE, *mount])
    sent, times, publishers = [], iter(range(0, 1000, 10)), [0, 2]
    node = SimpleNamespace(
        config=config,
        clock=SimpleNamespace(steady=times.__next__),
        create_publisher=lambda *arguments: SimpleNamespace(publish=sent.append),
        destroy_publisher=lambda publisher: None,
        count_publishers=lambda topic: publishers.pop(0),
    )
    description = Description(node, (rviz.CONFIG_FOLDER.parent / "sim/arms/so101.urdf").read_text(), "")
    chain, joints = Chain(sent[0].data, "base_link", "gripper_frame_link"), np.full(5, 0.3)
    tool = chain.locate(joints)[0]
    for _ in range(2):
        description.publish_transforms(ArmReport(tool, (), (), chain.names, joints), 1.0)
    _, tf = sent
    frames = {each.child_frame_id: each for each in tf.transforms}
    assert frames.keys() == set(chain.links) - {"base_link"}
    eye = frames["eye_optical"].transform.translation
    assert [eye.x, eye.y, eye.z] == pytest.approx(tool.position + 0.1 * tool.rotation[:, 2])


def test_rviz_opens_on_the_cells_namespace_and_its_absence_is_named(tmp_path, monkeypatch):
    job = Job.create("cell", load_config(["namespace=left", "rviz=true"]))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConfigError, match="needs rviz2"):
        rviz.command(job)
    (tmp_path / "rviz2").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/new\n/bin/mv {tmp_path}/new {tmp_path}/said\n')
    (tmp_path / "rviz2").chmod(0o755)
    viewer = rviz.Rviz(rviz.command(job), os.environ)
    wait_for((tmp_path / "said").exists, 10)
    viewer.close()
    _, configuration, *rest = (tmp_path / "said").read_text().split()
    assert os.path.isfile(configuration)
    assert rest == ["-f", "base", "--ros-args", "-r", "__ns:=/left"]
