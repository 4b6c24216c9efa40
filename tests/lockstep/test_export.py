"""Exported policies, and trials of several policies."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from helpers import TINY
from scipy.stats import binomtest

from robot_rl.acting.policies.onnx_policy import OnnxPolicy
from robot_rl.cli.trials import configure_trials
from robot_rl.core.errors import ConfigError
from robot_rl.data import exported
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.weights import Weights
from robot_rl.evaluation import intervals
from robot_rl.jobs.trials import run_trials
from robot_rl.learning.agents.sac import to_arrays
from robot_rl.learning.export import to_onnx
from robot_rl.learning.networks.actor_critic import PolicyNetwork
from robot_rl.learning.policy import TorchPolicy
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config


@pytest.fixture
def policy(cli, tiny_run, tmp_path):
    cli("export", f"policy={tiny_run}", "out=my policy.onnx")
    return tmp_path / "my policy.onnx"


def test_an_export_acts_like_the_trained_policy_on_its_own_episodes(policy, tiny_run):
    trained, packed = load_policy(tiny_run / "policy.safetensors"), load_policy(policy)
    episode = RunFolder(tiny_run).demos.episodes()[0].load()
    observations = [{name: array[step] for name, array in episode.observations.items()} for step in range(8)]
    actions = np.array([trained.act(observation) for observation in observations])
    assert np.array([packed.act(observation) for observation in observations]) == pytest.approx(actions, abs=1e-4)
    assert actions.std(axis=0).max() > 1e-3


def test_a_loaded_policy_does_not_spread_its_steps_over_every_core(tiny_run):
    torch.set_num_threads(2)
    load_policy(tiny_run)
    assert torch.get_num_threads() == 1


@pytest.mark.parametrize("cameras", ["[]", "[wrist_2,wrist_1]"])
def test_the_gripper_and_the_order_of_cameras_survive_an_export(cameras):
    config = load_config([*TINY, "robot=cell", "task.gripper=true", f"camera.names={cameras}"])
    spec, settings, rng = config.spec, config.agent.network, np.random.default_rng(0)
    torch.manual_seed(0)
    trained = TorchPolicy(
        Weights(spec, settings.model_dump(), 0, to_arrays(PolicyNetwork(spec, settings).state_dict()))
    )
    packed = OnnxPolicy(exported.ExportHeader(spec=spec, version=0, config={}), to_onnx(trained))
    observation = {
        name: (rng.random(zeros.shape) * 255).astype(zeros.dtype) for name, zeros in spec.blank_observation().items()
    }
    assert packed.act(observation).shape == (7,)
    assert packed.act(observation) == pytest.approx(trained.act(observation), abs=1e-5)


def test_the_file_is_plain_onnx_that_carries_its_spec(policy):
    model = onnx.load(policy)
    onnx.checker.check_model(model)
    header = json.loads({entry.key: entry.value for entry in model.metadata_props}["robot_rl"])
    assert sorted(header["spec"]["cameras"]) == ["wrist_1", "wrist_2"]
    assert [each.name for each in model.graph.input] == ["state", "wrist_1", "wrist_2"]


def test_any_snapshot_exports_and_other_files_are_not_overwritten(cli, tiny_run, policy, tmp_path):
    snapshot = min(tiny_run.glob("snapshots/*"))
    assert cli("export", f"policy={snapshot}", "out=early")["updates"] < load_policy(policy).version
    assert cli("eval", "policy=early", "episodes=1", "task.max_steps=2")["episodes"] == 1
    (tmp_path / "notes.txt").write_text("mine")
    assert "left alone" in cli("export", f"policy={tiny_run}", "out=notes.txt", fails=True)["error"]


@pytest.mark.parametrize(
    ("override", "field"),
    [
        ("camera.size=32", "cameras.wrist_1.height is 16 there and 32 here"),
        ("camera.crops.wrist_1.box=[0,0,0.5,1]", "cameras.wrist_1.crop"),
        ("task.action_scale.translation=0.02", "action_scale.translation"),
    ],
)
def test_another_spec_is_refused_by_field(cli, policy, override, field):
    assert field in cli("deploy", f"policy={policy}", override, fails=True)["error"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda blob: blob[:-9], "cut short|damaged"), (lambda blob: blob[:900] + b"??" + blob[902:], "damaged")],
)
def test_a_damaged_export_is_refused(cli, policy, damage, message):
    policy.write_bytes(damage(policy.read_bytes()))
    error = cli("deploy", f"policy={policy}", fails=True)["error"]
    assert str(policy) in error
    assert any(words in error for words in message.split("|"))


def test_deployment_loads_neither_torch_nor_mujoco(policy):
    code = (
        "import sys, pathlib, robot_rl.cli.deploy, robot_rl.nodes.actor, robot_rl.nodes.arm, robot_rl.nodes.camera, "
        "robot_rl.nodes.teleop, robot_rl.runs.policies as p; p.load_policy(pathlib.Path(sys.argv[1])); "
        "print(sorted({'torch', 'mujoco', 'onnx', 'cv2'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, policy], text=True, timeout=60) == "[]\n"


def test_eval_compares_policies_and_records_them(cli, policy, tiny_run, tmp_path):
    result = cli("eval", f"policy={tiny_run}", f"policy={policy}", "episodes=2", "task.max_steps=3", "out=trials")
    assert [(row["policy"], row["episodes"]) for row in result["policies"]] == [(str(tiny_run), 2), (str(policy), 2)]
    assert result["policies"][1]["lead_over_first"] == pytest.approx([-0.658, 0.658], abs=1e-3)
    assert len(EpisodeStore(tmp_path / "trials").episodes()) == result["episodes"] == 4
    assert cli.log.index("trial 4 of 4") < cli.log.index(policy.name)
    assert (tmp_path / "trials" / "marks.jsonl").read_text().count(policy.name) == 2


class Still:
    def __init__(self, version):
        self.version = version

    def act(self, observation):
        return np.zeros(6, np.float32)


def test_policies_take_turns_at_each_start_in_no_fixed_order_and_the_operator_judges(lockstep, tmp_path):
    actor, _ = lockstep("task=reach", "camera=none", "teleop=none", "task.max_steps=1", "task.reset.jitter=[0,0,0]")
    actor.asks_verdict, store, policies, driving = True, EpisodeStore(tmp_path), [Still(0), Still(1)], []
    for each in policies:
        each.act = lambda observation, each=each: [driving.append(each.version), np.zeros(6, np.float32)][1]

    def judge(index):
        if actor.status.phase == "needs_verdict":
            actor.requests.request("success" if driving[-1] else "failure")

    scores = run_trials(actor, policies, 24, 0, store, judge)
    assert [score["successes"] for score in scores] == [0, 24]
    assert {tuple(pair) for pair in np.reshape(driving, (24, 2))} == {(0, 1), (1, 0)}
    seeds = [stored.info.start_seed for stored in store.episodes()]
    assert seeds[::2] == seeds[1::2]


@pytest.mark.parametrize("counts", [(0, 10), (7, 20), (95, 100), (100, 100)])
def test_the_interval_is_wilsons(counts):
    assert intervals.wilson(*counts) == pytest.approx(
        tuple(binomtest(*counts).proportion_ci(method="wilson")), abs=1e-6
    )


def test_the_interval_of_a_lead_covers_the_true_one():
    draws = np.random.default_rng(0).binomial(20, [0.9, 0.6], (2000, 2))
    ends = np.array([intervals.difference((first, 20), (second, 20)) for first, second in draws])
    assert 0.93 < np.mean((ends[:, 0] <= 0.3) & (ends[:, 1] >= 0.3)) < 0.98


def test_a_policy_file_alone_cannot_start_a_real_arm_or_change_its_tool(tmp_path):
    franka = ["robot=franka", "robot.host=unused", "robot.franka.tool_position=[0,0,0.05]", "camera=none"]
    trained = load_config([*franka, "robot.attended=false"]).model_dump(mode="json")
    assert configure_trials("deploy", trained, ["robot=franka"]).robot.attended
    (tmp_path / "arm.yaml").write_text("kind: franka\nhost: unused")
    with pytest.raises(ConfigError, match=r"tool_position was \[0.0, 0.0, 0.05\] in training"):
        configure_trials("deploy", trained, [f"robot={tmp_path}/arm.yaml"])
