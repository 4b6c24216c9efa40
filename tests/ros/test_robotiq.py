"""The Robotiq client against a real action server. control_msgs has no wheel, so this needs a sourced ROS 2."""

import pytest
from helpers import unique_namespace
from probe import probing
from rclpy.action import ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import RELIABLE
from robot_rl.nodes.common.listeners import Latest
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import load_config

action = pytest.importorskip("control_msgs.action")
KNUCKLE = "robotiq_85_left_knuckle_joint"


def test_a_repeated_close_is_one_goal_and_the_knuckle_is_reported_as_an_opening():
    namespace, positions = unique_namespace(), [0.0]
    topics = ["robot.gripper.topic=gripper_cmd", "robot.gripper.joint_states=theirs", f"namespace={namespace}"]
    nodes = Supervisor(Job.create("cell", load_config(["robot=ur", "camera=none", *topics])), ["gripper"])

    def execute(goal):
        assert list(goal.request.command.name) == [KNUCKLE]
        assert (list(goal.request.command.velocity), list(goal.request.command.effort)) == ([0.1], [30])
        positions.extend(goal.request.command.position)
        goal.succeed()
        return action.ParallelGripperCommand.Result()

    try:
        with probing(namespace) as probe:
            driver, executor = (
                Node("driver", context=probe.context, namespace=namespace),
                SingleThreadedExecutor(context=probe.context),
            )
            executor.add_node(driver)
            server = ActionServer(driver, action.ParallelGripperCommand, "gripper_cmd", execute)
            joints, targets = (
                probe.create_publisher(JointState, "theirs", RELIABLE),
                probe.create_publisher(Float64MultiArray, "target_gripper", RELIABLE),
            )
            opening = Latest(probe, JointState, "gripper/joint_states")

            def ask_until(wanted):
                def step():
                    executor.spin_once(timeout_sec=0.01)
                    joints.publish(messages.joints_message([KNUCKLE], (positions[-1:], [], []), probe.header()))
                    targets.publish(messages.values_message([wanted]))
                    return opening.message and opening.message.position[0] == wanted and len(positions) > 1

                probe.expect(step, 20)

            ask_until(0)
            ask_until(1)
            server.destroy()
    finally:
        assert "error" not in nodes.stop()["gripper"]
    assert positions == [0, 0.79, 0]
