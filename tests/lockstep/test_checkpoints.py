"""What is read from a LeRobot checkpoint's files, and exported in its terms. tests/slow runs real ones."""

import json
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

from robot_rl.control.action import action_to_target
from robot_rl.core.errors import RobotRLError
from robot_rl.core.moments import moments_of, tool_in
from robot_rl.jobs.flow_tuning import group_advantages
from robot_rl.runs.base_policy.checkpoint import Checkpoint, find_checkpoint
from robot_rl.runs.base_policy.copies import find_base, identity, keep_base
from robot_rl.runs.base_policy.matching import arm_chain, match_checkpoint
from robot_rl.runs.sources import find_episodes
from robot_rl.settings.loading import load_config

SO101 = ["task=so101_pick_place", "robot=twin_so101"]
DEGREES = np.array([3, -11, 33, 67, 6, 20.0])
RADIANS = np.append(np.radians(DEGREES[:5]), 0.5)
POSE = np.array([0.2, 0, 0.03, 0, -3.14, 0, 0.5])


def write_checkpoint(folder, state=DEGREES, action=DEGREES, cameras=("front",), steps=(), renames=None):
    """`state` and `action` are the means of its training data, which ran from half of them to one and a half."""
    features = {f"observation.images.{name}": {"type": "VISUAL", "shape": [3, 48, 64]} for name in cameras}
    features["observation.state"] = {"type": "STATE", "shape": [len(state)]}
    config = {"input_features": features, "output_features": {"action": {"type": "ACTION", "shape": [len(action)]}}}
    config["type"] = "act"
    pipeline = [
        {"registry_name": "rename_observations_processor", "config": {"rename_map": renames or {}}},
        {"registry_name": "normalizer_processor", "state_file": "statistics.safetensors"},
        *({"registry_name": name} for name in steps),
    ]
    means, shares = {"observation.state": state, "action": action}, {"min": 0.5, "mean": 1.0, "max": 1.5}
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "policy_preprocessor.json").write_text(json.dumps({"steps": pipeline}))
    (folder / "model.safetensors").write_text("weights")
    statistics = {f"{name}.{key}": means[name] * shares[key] for name in means for key in shares}
    safetensors.numpy.save_file(statistics, folder / "statistics.safetensors")
    return folder


def match(folder, *keys):
    config = load_config([*SO101, "agent=residual", *keys])
    return match_checkpoint(config.agent.base, config, Checkpoint.read(folder))


@pytest.mark.parametrize(
    ("state", "action", "expected"),
    [
        (DEGREES, DEGREES, (("joints", "gripper"), "joints", "deg")),
        (RADIANS, RADIANS, (("joints", "gripper"), "joints", "rad")),
        (POSE, POSE, (("pose", "gripper"), "pose", "rad")),
        (np.zeros(19), np.full(7, 0.1), (("state",), "own", "rad")),
    ],
)
def test_its_space_and_unit_follow_from_where_its_training_data_lay(tmp_path, state, action, expected):
    terms = match(write_checkpoint(tmp_path / "model", state, action))
    assert (terms.vectors["observation.state"], terms.actions, terms.joint_unit) == expected
    assert terms.gripper == pytest.approx([0.5 * action[-1], 1.5 * action[-1]])


def test_degrees_are_assumed_aloud_where_percent_fits_too(tmp_path, caplog):
    match(folder := write_checkpoint(tmp_path / "model"))
    assert "joint_unit=percent" in caplog.text
    assert match(folder, "agent.base.joint_unit=percent").joint_unit == "percent"


def test_a_fine_tuned_model_needs_only_the_cameras_of_its_dataset(tmp_path):
    renames = {"observation.images.top": "observation.images.camera1"}
    folder = write_checkpoint(tmp_path / "model", cameras=("camera1", "camera2"), renames=renames)
    terms = match(folder, "agent.base.inputs.front=observation.images.top")
    assert {name: picture.camera for name, picture in terms.pictures.items()} == {"observation.images.top": "front"}


@pytest.mark.parametrize(
    ("made", "keys", "cause"),
    [
        ({"cameras": ["top"]}, [], r"needs the camera 'observation.images.top', and this cell has front, wrist"),
        ({}, ["agent.base.inputs.front=observation.images.frnt"], "Did you mean 'observation.images.front'"),
        ({"steps": ["tokenizer_processor"]}, [], "agent.base.prompt"),
        ({}, ["agent.base.joint_unit=rad"], "for wrist_flex, which in rad is far beyond its range"),
        ({"state": np.zeros(14), "action": np.zeros(14)}, [], "would have 6 values, not 14"),
        ({"state": np.zeros(19), "action": np.full(7, 40.0)}, [], "would stay within ±1"),
        ({"state": 1000 * POSE, "action": 1000 * POSE}, [], "far outside task.workspace"),
        ({"state": POSE, "action": np.full(7, -0.4)}, [], "As a pose, its 'action' would lie about"),
    ],
)
def test_a_checkpoint_of_another_cell_is_refused_by_name(tmp_path, made, keys, cause):
    with pytest.raises(RobotRLError, match=cause):
        match(write_checkpoint(tmp_path / "model", **made), *keys)


@pytest.mark.parametrize("name", ["model.safetensors", "policy_preprocessor.json", "statistics.safetensors"])
def test_a_missing_file_is_named(tmp_path, name):
    (write_checkpoint(tmp_path / "model") / name).unlink()
    with pytest.raises(RobotRLError, match=name):
        Checkpoint.read(tmp_path / "model")


def test_a_run_keeps_a_copy_of_the_folder_that_moves_with_it(tmp_path):
    write_checkpoint(tmp_path / "out" / "checkpoints" / "last" / "pretrained_model")
    given = str(find_checkpoint(tmp_path / "out"))
    copy = keep_base(given, tmp_path / "run")
    assert identity(copy) == identity(given)
    (tmp_path / "run").rename(tmp_path / "moved")
    assert Checkpoint.read(Path(find_base(copy, tmp_path / "moved"))).action_size == 6
    Path(given, "model.safetensors").write_text("other weights")
    assert identity(copy) != identity(given)


def test_without_the_link_to_the_last_step_the_highest_is_taken(tmp_path):
    steps = tmp_path / "out [v2]" / "checkpoints"
    early, late = (write_checkpoint(steps / step / "pretrained_model") for step in ("000500", "002000"))
    assert find_checkpoint(steps.parent) == find_checkpoint(steps) == find_checkpoint(late) == late
    (steps / "last").symlink_to("000500")
    assert find_checkpoint(steps.parent).resolve() == early
    assert find_checkpoint(tmp_path) is None


def test_a_rollout_is_judged_against_its_own_group():
    advantages = group_advantages(np.array([[1, 0, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]], bool))
    assert advantages == pytest.approx(np.array([[1.5, -0.5, -0.5, -0.5], [0.5, 0.5, 0.5, -1.5], [0] * 4]), abs=1e-4)


def test_tune_names_what_it_cannot_take(cli, tmp_path):
    config = write_checkpoint(tmp_path / "model") / "config.json"
    assert "this is 'act'" in cli("tune", "base=model", "out=tuned", fails=True)["error"]
    config.write_text(config.read_text().replace('"act"', '"diffusion"'))
    assert "no LeRobot checkpoint" in cli("tune", "base=nothing", "out=tuned", fails=True)["error"]
    assert "must not exist" in cli("tune", "base=model", "out=model", fails=True)["error"]
    assert "the twin alone" in cli("tune", "base=model", "out=tuned", "robot=cell", fails=True)["error"]
    assert "needs the camera" in cli("tune", "base=model", "out=tuned", fails=True)["error"]
    assert not Path("tuned").exists()


def test_an_export_in_joints_or_like_a_checkpoint_holds_the_targets_of_our_actions(cli, tmp_path):
    cli("record", *SO101, "task.operator=brisk", "camera.size=16", "transport=local", "episodes=1", "out=demos")
    export = ["data", "export", "path=demos", "format=lerobot", *SO101, "camera.size=16"]
    cli(*export, "like=joints", "out=joints", "agent.base.prompt=Put it in the tray")
    cli(*export, f"like={write_checkpoint(tmp_path / 'model', RADIANS, RADIANS)}", "out=like")
    episode, config = find_episodes(Path("demos"))[0].load(), load_config(SO101)
    degrees, radians = (
        np.array(pq.read_table(f"{name}/data/chunk-000/file-000.parquet")["action"].to_pylist())
        for name in ("joints", "like")
    )
    assert np.radians(degrees[:, :5]) == pytest.approx(radians[:, :5], abs=1e-5)
    assert (set(degrees[:, 5]), set(radians[:, 5])) == ({0, 100}, {0.25, 0.75})
    chain = arm_chain(config)
    for moment, action, joints in zip(moments_of(episode), episode.actions, radians, strict=False):
        target = action_to_target(action[:6], tool_in(moment), config.task.action_scale)
        assert chain.locate(joints[:5])[0].position == pytest.approx(target.position, abs=2e-4)
    features = json.loads(Path("joints/meta/info.json").read_text())["features"]
    assert features["action"]["names"][::5] == ["shoulder_pan.pos", "gripper.pos"]
    assert {"next.success", "complementary_info.is_intervention"} <= features.keys()
    assert pq.read_table("joints/meta/tasks.parquet")["task"].to_pylist() == ["Put it in the tray"]
    with av.open("like/videos/observation.images.front/chunk-000/file-000.mp4") as video:
        assert (video.streams.video[0].height, video.streams.video[0].width) == (48, 64)
    assert "another spec" in cli(*export[:4], "like=joints", "out=peg", fails=True)["error"]
