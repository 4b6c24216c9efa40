import numpy as np
import pytest

from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import Gains
from robot_rl.twin.scenes import find_scene
from robot_rl.twin.settings import TwinSettings
from robot_rl.twin.simulation import Twin
from robot_rl.twin.skills import above


def test_the_operator_demonstrates(lockstep):
    actor, _ = lockstep("task=pcb_insert", "camera=none", demonstrate=True)
    assert all(actor.run_episode(None, "demo", index, start_seed("demo", 7, index)).info.success for index in range(3))


@pytest.mark.parametrize(
    ("x", "y", "yaw", "enters"),
    [(0, 0, 0, True), (0.002, 0, 0, False), (0, 0.002, 0, False), (0, 0, 0.15, False), (0, 0.012, 0, False)],
)
def test_only_aligned_pins_enter_even_under_the_largest_force(x, y, yaw, enters):
    scene = find_scene("pcb_insert")
    board = scene.place(np.random.default_rng(0), [])["object"]
    start = above(board, 0.0005).moved(board.to_parent_axes(np.array([x, y, 0, 0, 0, yaw])))
    twin = Twin(scene, Gains(clip=0.0175), [start], TwinSettings())  # 35 N
    for _ in range(30):
        twin.arms[0].set_target(start.moved(np.array([0, 0, -0.02, 0, 0, 0])))
        twin.tick()
    assert twin.succeeded() == enters
    assert enters or twin.truth().tool.position[2] > board.position[2] - 0.0005
