"""A base behind openpi's protocol, which answers in joints or poses."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_AGENT, TINY, TINY_CONFIG
from manual import blocks
from openpi_client.websocket_client_policy import WebsocketClientPolicy
from policy_server import policy_server
from skill_cell import SkillCell

from robot_rl.core.episode import BASE_ACTIONS, JOINTS
from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.frames import to_jpeg
from robot_rl.core.moments import moments_of, tool_in
from robot_rl.learning.settings import BaseSettings
from robot_rl.runs.base_policy.process import open_base
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.sources import find_episodes
from robot_rl.settings import trust
from robot_rl.settings.loading import load_config

SO101 = ["task=so101_pick_place", "robot=twin_so101", "task.max_steps=25", "camera.size=16"]
NAMES = {"front": "observation/image", "joints": "observation/state", "gripper": "observation/state"}
IN_JOINTS = [f"agent.base.inputs.{ours}={theirs}" for ours, theirs in NAMES.items()] + ["agent.base.actions=joints"]
GOAL = [10.0, -15.0, 30.0, 75.0, 10.0]  # degrees: inside the workspace, and pointing down


def test_it_gets_the_answer_that_openpis_own_client_gets():
    seen = TINY_CONFIG.spec.blank_observation() | {"state": np.linspace(-1, 1, 18, dtype=np.float32)}
    with policy_server(lambda request: request["state"].reshape(3, 6)) as (address, requests):
        expected = WebsocketClientPolicy(address).infer(seen | {"prompt": "Reach the mark"})["actions"]
        player = open_base(BaseSettings(policy=address, prompt="Reach the mark"), TINY_CONFIG, real_time=False)
        assert np.array_equal([player.act(seen) for _ in range(3)], expected)
    np.testing.assert_equal(requests[-1], requests[0])


def test_joint_targets_take_the_arm_there_and_work_the_gripper(cli):
    with policy_server(lambda request: np.tile([*GOAL, 0.0], (10, 1))) as (address, requests):
        keys = ["agent.base.joint_unit=deg", "agent.base.gripper=[0,100]", "agent.base.prompt=Go there, and close"]
        cli("eval", f"base={address}", *SO101, *IN_JOINTS, *keys, "episodes=1", "out=tried")
    episode = find_episodes(Path("tried"))[0].load()
    names = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll")
    joints = np.degrees([episode.extras[JOINTS + name] for name in names]).T
    assert np.abs(joints[0] - GOAL).max() > 5
    assert joints[-1] == pytest.approx(GOAL, abs=1.5)
    assert np.abs(episode.actions).max() <= 1
    assert episode.observations["state"][-1, -1] < 0.1
    assert requests[-1]["observation/state"] == pytest.approx([*joints[-6], 0], abs=1)
    assert requests[-1]["observation/image"].any()
    assert requests[-1]["prompt"] == "Go there, and close"


def test_the_manuals_file_describes_a_server_for_each_command(cli, tmp_path):
    (text,) = blocks("yml", "bases.md")
    (tmp_path / "pi0.yaml").write_text(text)
    with policy_server(lambda request: np.tile([*GOAL, 100.0], (10, 1))) as (address, requests):
        cli("eval", f"base={address}", *SO101, "agent=pi0.yaml", "episodes=1")
        short = ["transport=local", "stop.robot_minutes=0.01", "eval_episodes=0"]
        assert cli("train", f"base={address}", *SO101, "agent=pi0.yaml", *short)["episodes"] == 1
    assert set(requests[-1]) == {"prompt", "observation/image", "observation/wrist_image", "observation/state"}


def test_a_pose_beyond_the_workspace_is_approached_only_as_far_as_its_limit(cli):
    with policy_server(lambda request: [0.6, 0, 0.1, np.pi, 0, 0]) as (address, requests):
        keys = ["agent.base.actions=pose", "agent.base.inputs.pose=pose", "task.max_steps=25"]
        cli("eval", f"base={address}", *keys, "camera=none", "episodes=1", "out=tried")
    last = tool_in(list(moments_of(find_episodes(Path("tried"))[0].load()))[-1])
    assert last.position == pytest.approx([0.55, 0, 0.1], abs=0.003)
    # Half a turn has two rotation vectors, between which the base must not see the tool jump.
    assert [request["pose"][3] for request in requests] == pytest.approx([np.pi] * len(requests), abs=0.1)


@pytest.mark.parametrize(
    ("answer", "keys", "cause"),
    [
        ([*GOAL, 0, 0], [], "answers 75, and our actions run from -1 to 1"),
        ([*GOAL, 0], IN_JOINTS, "joint_unit is missing"),
        ([*GOAL, 0], [*IN_JOINTS, "agent.base.joint_unit=rad"], "75 for wrist_flex"),
        ([*np.radians(GOAL), 0], [*IN_JOINTS, "agent.base.joint_unit=deg"], "seems to be rad"),
        ([*GOAL, 80], [*IN_JOINTS, "agent.base.joint_unit=deg"], "80 of a gripper that runs from 0 to 1"),
        ([200, 0, 40, 0, 3.14, 0, 1], ["agent.base.actions=pose"], "far outside task.workspace"),
        ([0] * 7, ["agent.base.inputs.frnt=image"], "Did you mean 'front'"),
        ([0] * 7, ["agent.base.inputs.front=image", "camera.crops.front.box=[0,0,0.5,0.5]"], "only a crop"),
    ],
)
def test_what_does_not_fit_is_refused_by_name_before_there_is_a_run(cli, answer, keys, cause):
    with policy_server(lambda request: np.array(answer)) as (address, _):
        assert cause in cli("train", f"base={address}", *SO101, *keys, "run_dir=run", fails=True)["error"]
    assert not Path("run").exists()


def test_a_missing_input_and_a_missing_server_are_named():
    with (
        policy_server(lambda request: request["observation/wrist_image"]) as (address, _),
        pytest.raises(RobotRLError, match=r"KeyError: 'observation/wrist_image'\. It was sent state, wrist_1"),
    ):
        open_base(BaseSettings(policy=address), TINY_CONFIG, real_time=False)
    with pytest.raises(RobotRLError, match="the server does not answer"):
        open_base(BaseSettings(policy=address), TINY_CONFIG, real_time=False)


def test_a_real_cameras_whole_frame_reaches_the_base():
    camera = ["camera=realsense", "camera.crops.wrist_1.box=[0,0,0.2,0.2]"]
    config, frame = load_config(camera), np.zeros((480, 640, 3), np.uint8)
    frame[:, 320:] = 200
    with policy_server(lambda request: np.zeros(6)) as (address, requests):
        base = BaseSettings(policy=address, inputs={"wrist_1": "image"})
        player = open_base(base, config, real_time=False)
        player.observe({"pose": config.task.start.as_list(), "full_frames": {"wrist_1": to_jpeg(frame)}})
        player.act(config.spec.blank_observation())
        with pytest.raises(RobotRLError, match="keep_video"):
            open_base(base, load_config([*camera, "camera.keep_video=false"]), real_time=False)
    assert requests[-1]["image"] == pytest.approx(frame, abs=3)


def test_base_and_correction_are_served_as_one_skill_that_outlives_a_failure_of_the_server(cli, tmp_path):
    healthy = [True]

    def policy(request):
        if not healthy[0]:
            raise MemoryError("out of memory")
        return np.array([0.5, 0, 0.1, np.pi, 0, 0])

    with policy_server(policy) as (address, _):
        goal = ["task.goal.position=[0.5,0,0.1]", "task.goal.tolerance=0.005", "reward=pose"]
        short = [*SMALL_AGENT, "transport=local", "teleop=none", "stop.robot_minutes=0.05", "eval_episodes=0"]
        cli("train", f"base={address}", "agent.base.actions=pose", *goal, *short, "run_dir=run")
        assert RunFolder(Path("run")).episodes.episodes()[0].load().extras[BASE_ACTIONS].any()
        cli("export", "policy=run", "out=skill.onnx")
        with SkillCell(f"skills.lift={tmp_path}/skill.onnx", f"out={tmp_path}/served") as cell:
            cell.reset("lift")
            healthy[0], before = False, cell.position
            outcome = cell.run("lift")
            cell.robot.idle(0.5)
            assert (outcome.reason, "out of memory" in outcome.message) == ("stopped", True)
            assert cell.position == pytest.approx(before, abs=0.002)
            healthy[0] = True
            assert cell.run("lift").success


def test_someone_elses_policy_sends_no_image_to_its_server_until_that_is_allowed(cli, monkeypatch, tmp_path):
    with policy_server(lambda request: np.zeros(6)) as (address, requests):
        cli("train", *TINY, f"base={address}", "transport=local", "stop.robot_minutes=0.02", "run_dir=run")
        cli("export", "policy=run", "out=away/skill.onnx")
        (tmp_path / "run" / "run.json").unlink()
        trust.list_path().unlink()
        requests.clear()
        with pytest.raises(ConfigError, match="robot-rl trust"):
            load_policy(Path("away/skill.onnx"))
        assert not requests
        cli("trust", f"code={address}")
        assert not load_policy(Path("away/skill.onnx")).act(TINY_CONFIG.spec.blank_observation()).any()
