"""Exported policies that always give one action, so that a test needs no training."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from robot_rl.data import exported
from robot_rl.settings.loading import load_config

_IN_THE_AIR = ["task=reach_pose", "camera.names=[wrist_1]", "camera.size=16", "agent.nudge=0", "task.max_steps=40"]
# The tool's z points down.
LOWER = ([0, 0, 0.8, 0, 0, 0], *_IN_THE_AIR, "task.goal.position=[0.555,0,0.46]", "task.goal.tolerance=0.025")
SHIFT = (
    [0, 0.8, 0, 0, 0, 0],
    *_IN_THE_AIR,
    "task.name=shift",
    "task.reset.position=[0.555,0,0.48]",
    "task.reset.jitter=[0.02,0.02,0.015]",
    "task.goal.position=[0.555,-0.08,0.48]",
    "task.goal.tolerance=0.03",
    "task.workspace.low=[0.48,-0.12,0.43]",
    "task.gains.stiffness=1500",
    "camera.crops.wrist_1.box=[0.2,0.2,0.9,0.9]",
)
"""It begins where `LOWER` ends, and goes beyond that one's workspace, with other gains and another crop."""


def steady_policy(path, action, *overrides, files=None):
    config = load_config(overrides)
    kinds = {np.dtype(np.float32): TensorProto.FLOAT, np.dtype(np.uint8): TensorProto.UINT8}
    blank = config.spec.blank_observation()
    inputs = [helper.make_tensor_value_info(name, kinds[array.dtype], array.shape) for name, array in blank.items()]
    constant = helper.make_node("Constant", [], ["action"], value=numpy_helper.from_array(np.float32(action)))
    output = helper.make_tensor_value_info("action", TensorProto.FLOAT, [len(action)])
    graph = helper.make_graph([constant], "steady", inputs, [output])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    header = exported.ExportHeader(spec=config.spec, version=1, config=config.model_dump(mode="json"))
    path.write_bytes(exported.pack(model.SerializeToString(), header, files=files or {}))
    return path
