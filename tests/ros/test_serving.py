"""`robot-rl serve`, as another ROS program sees it."""

import sys
from contextlib import ExitStack

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from helpers import PATIENT, ROOT, Command, unique_namespace
from probe import probing
from std_srvs.srv import Trigger
from steady_policies import LOWER, SHIFT, steady_policy

from robot_rl import Pose, SkillClient
from robot_rl.core.pose import norm
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE
from robot_rl.nodes.common.listeners import LatestStatus


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, namespace = tmp_path_factory.mktemp("served"), unique_namespace()
    crawl = ([0, 0, 0.4, 0, 0, 0], *LOWER[1:], "task.goal.position=[0.6,0.08,0.44]", "task.max_steps=2000")
    for name, policy in (("lower", LOWER), ("shift", SHIFT), ("crawl", crawl)):
        steady_policy(folder / f"{name}.onnx", *policy)
    skills = [f"skills.{name}={name}.onnx" for name in ("lower", "shift", "crawl")]
    options = [f"namespace={namespace}", "serve.tolerance=null", "console.enabled=false", *PATIENT]
    with ExitStack() as stack:
        command = Command(folder, "serve", *skills, "skills.job=[lower,shift]", *options)
        stack.callback(command.stop)
        yield command, stack.enter_context(SkillClient(namespace)), stack.enter_context(probing(namespace))
        command.process.terminate()
        assert command.finish()["skills"] == ["lower", "shift", "crawl", "job"]


def test_a_chain_runs_without_torch_and_replies_at_its_end(served):
    command, skills, probe = served
    assert skills.reset("job").success
    assert skills.run("job").success
    probe.expect(lambda: probe.position[1] < -0.05)
    assert skills.run("lower").reason == "outside_start"
    with open(f"/proc/{command.nodes['skills']}/maps") as libraries:
        assert "libtorch" not in libraries.read()


def test_start_replies_at_once_a_second_call_is_busy_and_a_cancel_holds(served):
    _, skills, probe = served
    start, status = probe.create_client(Trigger, "skills/crawl/start"), LatestStatus(probe, "skills/status")
    probe.expect(lambda: status.content)
    assert skills.reset("crawl").success
    probe.trigger(start)
    probe.expect(lambda: status.content["state"] == "running" and status.content["steps"] > 2)
    assert skills.run("lower").reason == skills.release().reason == "busy"
    skills.cancel()
    probe.expect(lambda: status.content["state"] == "idle")
    assert status.content["last"]["reason"] == "cancelled"
    probe.expect_mode("hold")


def test_another_controller_moves_the_released_arm_and_it_is_taken_back_without_a_jump(served):
    _, skills, probe = served
    assert skills.reset("lower").success
    assert skills.release().success
    assert skills.run("lower").reason == "released"
    targets = probe.create_publisher(PoseStamped, "target_pose", RELIABLE)
    far = Pose.of([0.555, 0.2, 0.52], [1, 0, 0, 0])  # outside every skill's workspace
    timer = probe.create_timer(0.02, lambda: targets.publish(messages.pose_message(far, probe.header())))
    probe.expect(lambda: probe.position[1] > 0.19)
    assert "second publisher" in skills.take().message
    timer.cancel()
    probe.destroy_publisher(targets)
    probe.expect(lambda: skills.take().success)
    probe.spin_for(0.1)
    taken, path = probe.position, []
    probe.spin_until(lambda: path.append(probe.position), 0.7)
    assert max(norm(place - taken) for place in path) < 0.005
    assert probe.controller.content["mode"] == "hold"
    assert "outside task.workspace" in skills.reset("lower").message

    assert skills.release().success
    targets = probe.create_publisher(PoseStamped, "target_pose", RELIABLE)
    far = Pose.of([0.555, 0, 0.52], [1, 0, 0, 0])
    timer.reset()
    probe.expect(lambda: np.abs(probe.position[1]) < 0.01)
    timer.cancel()
    probe.destroy_publisher(targets)
    probe.expect(lambda: skills.take().success)


def test_a_stop_ends_the_call_and_refuses_others_until_a_resume(served):
    _, skills, probe = served
    assert skills.reset("crawl").success
    skills.start("crawl")
    probe.expect_mode("command")
    probe.ask("controller/stop")
    probe.expect(skills.poll)
    assert skills.poll().reason == skills.reset("lower").reason == "stopped"
    assert skills.resume().success


def test_the_behaviour_tree_example_runs_the_skills(served, start):
    program = [sys.executable, ROOT / "examples" / "behaviour_tree.py"]
    tree = start(served[0].namespace, "lower", "shift", program=program)
    assert tree.process.wait(60) == 0, tree.log
    assert tree.output == "lower: success\nshift: success\n"
