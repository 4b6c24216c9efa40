"""A column map turns another layout into the task's."""

import pickle

import foreign
import numpy as np
import pytest
import yaml
from foreign import SCALE, Demo

TASK = ("task=reach", "camera=none")
DEMO = Demo(0, steps=8)
STEPS = range(DEMO.steps)
ORIENTATIONS = {
    "xyzw": DEMO.turns.as_quat(),
    "wxyz": np.roll(DEMO.turns.as_quat(), 1, axis=1),
    "rotvec": DEMO.turns.as_rotvec(),
    "euler": DEMO.turns.as_euler("xyz"),
}
GYM_HIL = {
    "position": "observation.state[2:5]",
    "gripper": "observation.state[1]",
    "gripper_closed": 255,
    "gripper_open": 0,
    "action": "action[0:3]",
    "action_axes": "base",
    "translation_scale": 0.005,
    "gripper_command": "action[-1]",
    "command_close": 2,
    "command_open": 0,
}


@pytest.fixture
def columns(tmp_path):
    def columns(**keys):
        (tmp_path / "map.yaml").write_text(yaml.safe_dump({k: v for k, v in keys.items() if v is not None}))
        return "columns=map.yaml"

    return columns


@pytest.fixture
def three_translations(folder):
    """The tool goes forward, left and down, while the gripper closes."""
    moves = np.tile([1.0, 0.5, -0.25], (8, 1))
    state = np.column_stack([np.ones(8), [0, 0, 0, 255, 255, 255, 255, 255], 0.4 + 0.005 * (moves.cumsum(0) - moves)])
    action = np.column_stack([moves, [1, 1, 2, 1, 1, 1, 1, 1]])
    foreign.write_table(folder, {"observation.state": state, "action": action, "next.reward": DEMO.rewards})


@pytest.mark.usefixtures("three_translations")
def test_three_translations_and_a_gripper_become_the_motion_of_a_tool_that_points_down(columns, imported, refused):
    assert "columns=FILE.yaml" in refused(*TASK, "task.gripper=true")
    result, (episode,) = imported(
        *TASK, "task.gripper=true", "task.workspace.orientation=[1,0,0,0]", columns(**GYM_HIL)
    )
    state, in_tool_axes = episode.observations["state"], np.array([1, -0.5, 0.25, 0, 0, 0])
    assert episode.actions[:, :6] == pytest.approx(np.tile(0.5 * in_tool_axes, (8, 1)))
    assert state[:-1, :6] == pytest.approx(0.005 * np.outer(STEPS, in_tool_axes), abs=1e-6)
    assert state[:, 18].tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 0]
    assert episode.actions[:, 6].tolist() == [0, 0, -1, 0, 0, 0, 0, 0]
    assert {"twist", "wrench"} <= set(result["unknown"])
    assert "orientation" in result["given"]


@pytest.mark.usefixtures("three_translations")
@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"position": "state[2:5]"}, "no column of numbers 'state'"),
        ({"position": "observation.state[2:4]"}, "picks 2 values, not 3"),
        ({"position": "observation.state[3:6]"}, "has 5 values, counted from 0"),
        ({"position": "observation.state[2..5]"}, "is not of the form"),
        ({"position": "observation.state[1:4]"}, "cannot be in metres"),
        ({"action_axes": None}, "'action' needs 'action_axes'"),
        ({"gripper_open": None}, "'gripper' needs 'gripper_open'"),
        ({"gripper_closed": 1}, "does not fit the stroke that was given"),
        ({"command_close": 0, "command_open": 2}, "reversed"),
        ({"command_close": 1}, "beyond its command_close"),
        ({"translation_scale": 25}, "translation_scale is refused"),
        ({"postion": "action"}, "Unknown key 'postion'"),
    ],
)
def test_a_mistake_in_the_map_is_named(mistake, said, columns, refused):
    assert said in refused(*TASK, "task.gripper=true", columns(**GYM_HIL | mistake))


@pytest.mark.parametrize("form", ORIENTATIONS)
def test_a_serl_pickle_in_another_layout_gives_our_state_and_actions(form, folder, columns, imported, refused):
    def observation(step):
        wrench = -DEMO.in_base(step, DEMO.wrenches[step])
        state = [wrench[:3], 1000 * DEMO.positions[step], wrench[3:], DEMO.in_base(step, DEMO.twists[step])]
        return {"state": np.concatenate([*state, ORIENTATIONS[form][step], [7, 7]])[None]}

    steps = [
        {
            "observations": observation(step),
            "next_observations": observation(step + 1),
            "actions": DEMO.in_base(step, DEMO.actions[step] * SCALE),
            "rewards": DEMO.rewards[step],
            "dones": DEMO.rewards[step],
        }
        for step in STEPS
    ]
    folder.mkdir()
    (folder / "demos.pkl").write_bytes(pickle.dumps(steps))
    assert "columns=FILE.yaml" in refused(*TASK)
    keys = {"position": "state[3:6]", "position_unit": "mm", "orientation": "state[15:-2]", "orientation_as": form}
    keys |= {"twist": "state[9:15]", "twist_axes": "base"}
    keys |= {"wrench": "state[:3, 6:9]", "wrench_axes": "base", "wrench_sign": -1}
    keys |= {"action": "actions", "action_axes": "base", "translation_scale": 1, "rotation_scale": 1}
    _, (episode,) = imported(*TASK, columns(**keys))
    assert episode.observations["state"] == pytest.approx(DEMO.state, abs=1e-5)
    assert episode.actions == pytest.approx(DEMO.actions, abs=1e-5)
    assert episode.info.success


def test_target_poses_become_actions(folder, columns, imported):
    targets = [foreign.target_of(DEMO, step) for step in STEPS]
    foreign.write_table(folder, {"tcp": [DEMO.pose(step) for step in STEPS], "goal": targets})
    keys = {"position": "tcp[:3]", "orientation": "tcp[3:]", "orientation_as": "xyzw"}
    _, (episode,) = imported(*TASK, columns(**keys, target_position="goal[:3]", target_orientation="goal[3:]"))
    assert episode.actions == pytest.approx(DEMO.actions, abs=1e-5)


def test_without_a_task_a_map_picks_columns_as_they_are(folder, columns, imported):
    foreign.write_minari(folder, [DEMO])
    _, (episode,) = imported(columns(state=["state[6:]", "state[:6]"], action="actions[0,2]"))
    assert np.array_equal(episode.observations["state"], np.roll(DEMO.state, -6, axis=1))
    assert np.array_equal(episode.actions, DEMO.actions[:, [0, 2]])
