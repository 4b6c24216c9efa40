"""In every reader 0 is closed and 1 is open, whatever the source's unit and direction."""

import pickle

import foreign
import numpy as np
import pytest
from foreign import Demo, message

TASK = ("task=reach", "task.gripper=true", "camera=none")
DEMO = Demo(0, steps=10)
GRIPS = np.array([0, -1, 0, 0, 0, 1, 0, 0, 0, 0.0])
OPENINGS = np.array([1, 1, 0.5, 0, 0, 0, 0.5, 1, 1, 1, 1])
STROKES = {"fraction": (0, 1), "metres": (0, 0.08), "counts": (227, 3)}


def positions(closed, opened):
    return closed + OPENINGS * (opened - closed)


def write_serl(folder, values, grips=GRIPS):
    steps = list(foreign.serl_steps(DEMO))
    for number, step in enumerate(steps):
        step["observations"]["state"][0, 0], step["next_observations"]["state"][0, 0] = values[number : number + 2]
        step["actions"] = np.append(step["actions"], grips[number])
    folder.mkdir()
    (folder / "demos.pkl").write_bytes(pickle.dumps(steps))


def write_lerobot(folder, values, grips=GRIPS):
    state, action = np.column_stack([DEMO.state, values])[:-1], np.column_stack([DEMO.actions, grips])
    foreign.write_table(folder, {"observation.state": state, "action": action, "next.reward": DEMO.rewards})


def assert_right(episode):
    assert episode.observations["state"][:, 18] == pytest.approx(OPENINGS, abs=1e-6)
    assert episode.actions[:, 6].tolist() == GRIPS.tolist()


@pytest.mark.parametrize("unit", STROKES)
@pytest.mark.parametrize("write", [write_serl, write_lerobot])
def test_the_usual_units_are_recognised(write, unit, folder, imported, cli):
    write(folder, positions(*STROKES[unit]))
    assert_right(imported(*TASK)[1][0])
    assert ("is read as" in cli.log) == (unit != "fraction")


@pytest.mark.parametrize(
    ("stroke", "said"),
    [((1, 0), "reversed"), ((0, 100), "reversed"), ((0, 85.5), "does not show its unit"), ((0, 0.04), "its unit")],
)
@pytest.mark.parametrize("write", [write_serl, write_lerobot])
def test_any_other_is_refused_until_a_map_gives_it(write, stroke, said, folder, imported, refused, tmp_path):
    write(folder, positions(*stroke))
    error = refused(*TASK)
    assert said in error
    assert "Give gripper_closed and gripper_open" in error
    (tmp_path / "map.yaml").write_text(f"gripper_closed: {stroke[0]}\ngripper_open: {stroke[1]}")
    assert_right(imported(*TASK, "columns=map.yaml")[1][0])


@pytest.mark.parametrize("grips", [GRIPS + 1, np.array([1, 0, 0, 0, 0, 1, 1, 1, 1, 1.0])], ids=["0 1 2", "0 1"])
@pytest.mark.parametrize("write", [write_serl, write_lerobot])
def test_commands_in_which_zero_closes_are_not_read_as_holds(write, grips, folder, refused):
    write(folder, OPENINGS, grips)
    assert "-1 to close, 0 to hold and 1 to open" in refused(*TASK)


def test_a_map_gives_a_pickles_commands_without_describing_its_arm(folder, imported, tmp_path):
    write_serl(folder, OPENINGS, GRIPS + 1)
    (tmp_path / "map.yaml").write_text("command_close: 0\ncommand_open: 2")
    assert_right(imported(*TASK, "columns=map.yaml")[1][0])


def test_a_gripper_that_moves_and_has_no_place_in_the_task_is_named(folder, imported, cli):
    write_serl(folder, OPENINGS, 0 * GRIPS)
    imported("task=reach", "camera=none")
    assert "gripper_pose moves, and is left out" in cli.log


def joint_state(**joints):
    values = np.array(list(joints.values()), float)
    return message("sensor_msgs/JointState", foreign.header(), list(joints), values, values[:0], values[:0])


@pytest.fixture
def bag(folder, tmp_path):
    """The arm's joints share the gripper's topic, and a gripper's command comes just after its step's pose."""

    def bag(joints, stroke, shared=False, commands=None):
        messages = list(foreign.cell_messages([DEMO]))
        for step, position in enumerate(positions(*stroke)):
            messages.append((100 + step / 10, "/joint_states", joint_state(**dict.fromkeys(joints, position))))
            if shared:
                messages.append((100.005 + step / 10, "/joint_states", joint_state(elbow=0.95)))
        for step, target in zip((1, 5), commands or stroke, strict=True):
            messages.append((100.021 + step / 10, "/grip", message("std_msgs/Float64", target)))
        foreign.write_messages(folder, sorted(messages, key=lambda each: each[0]))

    def topics(more=""):
        arm = "pose: /cell/current_pose\ncommand: /cell/command/pose\n"
        (tmp_path / "map.yaml").write_text(f"{arm}gripper: /joint_states\ngripper_command: /grip\n{more}")
        return "topics=map.yaml"

    bag.topics = topics
    return bag


@pytest.mark.parametrize(
    ("joints", "stroke"),
    [(["fr3_finger_joint1", "fr3_finger_joint2"], (0, 0.04)), (["robotiq_85_left_knuckle_joint"], (0.79, 0))],
)
def test_a_bags_gripper_is_known_by_its_joint(joints, stroke, bag, imported):
    bag(joints, stroke)
    assert_right(imported(*TASK, bag.topics())[1][0])


def test_an_unknown_joint_on_a_shared_topic_is_named_and_measured_in_the_map(bag, imported, refused):
    bag(["drive_joint"], (0.85, 0), shared=True)
    assert "has no joint 'drive'" in refused(*TASK, bag.topics("gripper_joint: drive"))
    assert "does not show its unit" in refused(*TASK, bag.topics("gripper_joint: drive_joint"))
    topics = bag.topics("gripper_joint: drive_joint\ngripper_closed: 0.85\ngripper_open: 0")
    assert_right(imported(*TASK, topics)[1][0])


def test_a_gripper_command_that_is_not_in_the_bag_or_is_many_values_is_named(bag, imported, refused, cli, tmp_path):
    bag(["fr3_finger_joint1"], (0, 0.04))
    argument, path = bag.topics(), tmp_path / "map.yaml"
    text = path.read_text()
    path.write_text(text.replace("/grip", "/cell/wrench"))
    assert "has 6 values in a message" in refused(*TASK, argument)
    path.write_text(text.replace("/grip", "/girp"))
    imported(*TASK, argument)
    assert "no messages on /girp" in cli.log


def test_a_bags_commands_may_have_a_unit_of_their_own(bag, imported, refused):
    bag(["fr3_finger_joint1"], (0, 0.04), commands=(255, 0))
    assert "reversed" in refused(*TASK, bag.topics())
    assert_right(imported(*TASK, bag.topics("command_close: 255\ncommand_open: 0"))[1][0])


def test_a_command_between_open_and_closed_is_named(bag, imported, cli):
    bag(["fr3_finger_joint1"], (0, 0.04), commands=(0.015, 0.04))
    assert_right(imported(*TASK, bag.topics())[1][0])
    assert "taken as the nearer" in cli.log


def test_a_grip_survives_the_thinning_of_a_bags_actions(folder, imported, tmp_path):
    layout = message("std_msgs/MultiArrayLayout", [], 0)
    messages = []
    for tick in range(50):
        time, action = 100 + tick / 50, np.append(np.zeros(6), {7: -1, 27: 1}.get(tick, 0))
        messages.append((time, "/pose", foreign.pose_message(DEMO.pose(0))))
        messages.append((time, "/opening", message("std_msgs/Float64", OPENINGS[tick // 5])))
        messages.append((time + 0.001, "/action", message("std_msgs/Float64MultiArray", layout, action)))
    foreign.write_messages(folder, messages)
    (tmp_path / "map.yaml").write_text("pose: /pose\ngripper: /opening\naction: /action")
    assert_right(imported(*TASK, "topics=map.yaml")[1][0])
