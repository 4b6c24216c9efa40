"""A cell whose arm node runs a real driver, against a stand-in with the twin behind it.

Run as a script, this file is that stand-in. It also gives the twin's cameras, success and scene.
"""

import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

from helpers import WITH_PLUGINS, unique_namespace, wait_for
from own_arms import SO101, ur5e_urdf
from servo_chain import SHUT, ServoChain
from stock_controller import StockController, stock_overrides

from robot_rl.core import signals
from robot_rl.nodes import twin
from robot_rl.nodes.common.base import ros_context
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import load_config


class JointCell(ExitStack):
    """`kind` is `so101` or `ros2_control`. Other commands join it with `joined`, or drive its arm with `real`."""

    def __init__(self, folder, kind, *overrides):
        super().__init__()
        self.namespace, task = unique_namespace(), "so101_pick_place" if kind == "so101" else "peg_insert"
        shared = [f"task={task}", f"namespace={self.namespace}", *overrides]
        if kind == "so101":
            arm = SO101
            driver = ["robot=so101", f"robot.so101.port={folder}/port", f"robot.so101.calibration={folder}/my_arm.json"]
        else:
            arm, driver = [f"robot.arm={ur5e_urdf(folder)}"], stock_overrides(f"{self.namespace}_theirs")
        self.real = [*driver, *shared, "camera=none", "teleop=none", "reward=button"]
        robot = load_config(self.real).robot
        frames = [f"robot.base_frame={robot.base_frame}", f"robot.tool_frame={robot.tool_frame}"]
        self.joined = ["robot=cell", "robot.attended=false", "robot.scene_node=twin", *frames, *shared]
        self._job = Job.create("cell", load_config([*arm, *frames, *shared]))
        (folder / "job.json").write_text(self._job.model_dump_json())
        path = f"{Path(__file__).parent}:{WITH_PLUGINS['PYTHONPATH']}"
        process = subprocess.Popen([sys.executable, __file__, kind, folder], env=WITH_PLUGINS | {"PYTHONPATH": path})
        self.callback(process.wait, 10)
        self.callback(process.terminate)
        wait_for((folder / "ready").exists, 60)

    def start_nodes(self):
        """The controller and the reset believe in a twin, so that its scene is laid out."""
        self.start_arm()
        self.nodes = Supervisor(self._job, ["reset", "controller"])
        self.callback(self.nodes.stop)

    def start_arm(self):
        self.arm = Supervisor(Job.create("cell", load_config(self.real)), ["arm"])
        self.callback(self.arm.stop)


def _servo_front(node, arm, prefix):
    servos = ServoChain(Path(sys.argv[2]), [*arm.reading.positions, SHUT + 0.7])
    arm.driven_from_outside = True
    return SimpleNamespace(publish_state=lambda stamp: servos.exchange(arm), joint_limits=SimpleNamespace(problem=""))


def _stock_front(node, arm, prefix):
    def named(values):
        return dict(zip(arm.joint_names, values.tolist(), strict=True))

    urdf = arm.describe("base_link", "tool0")
    controller = StockController(node.context, f"{node.job.namespace}_theirs", urdf, named(arm.goals))
    node.executor.add_node(controller)
    arm.driven_from_outside = True

    def exchange(stamp):
        arm.goals[:] = [controller.goals[name] for name in arm.joint_names]
        controller.publish(stamp, named(arm.reading.positions), arm.reading.wrench, speeds=named(arm.reading.speeds))

    return SimpleNamespace(publish_state=exchange, joint_limits=SimpleNamespace(problem=""))


if __name__ == "__main__":
    signals.catch_stop_signals()
    signals.stop_with_parent()
    twin.TwinArmTopics = _servo_front if sys.argv[1] == "so101" else _stock_front
    job = Job.model_validate_json(Path(sys.argv[2], "job.json").read_bytes())
    with ros_context() as context, closing(twin.TwinNode(job, context)) as node:
        Path(sys.argv[2], "ready").touch()
        node.run()
