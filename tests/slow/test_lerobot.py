"""The way there and back with the real LeRobot: our export, its training script, and its checkpoint as a base."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_AGENT
from skill_cell import SkillCell

from robot_rl.core.episode import BASE_ACTIONS, STEERING_NOISE
from robot_rl.runs.base_policy.lerobot import find_python
from robot_rl.runs.run_folder import RunFolder

pytestmark = [pytest.mark.skipif(not find_python(), reason="needs make lerobot"), pytest.mark.timeout(600)]
CELL = ["task=so101_pick_place", "robot=twin_so101", "camera.size=64"]
PROMPT = "agent.base.prompt=Put the cube in the tray"
NO_DOWNLOAD = "pretrained_backbone_weights=null"
SMALL = {
    "act": f"{NO_DOWNLOAD} chunk_size=6 n_action_steps=4 dim_model=32 dim_feedforward=32 n_encoder_layers=1",
    "diffusion": f"{NO_DOWNLOAD} horizon=8 n_action_steps=4 down_dims=[16,32] num_inference_steps=2 "
    "noise_scheduler_type=DDIM",
    "smolvla": "chunk_size=6 n_action_steps=4 num_vlm_layers=2 num_steps=2 resize_imgs_with_padding=[64,64]",
}
# The second chunk of LeRobot's own loop, then ours and that of the flow's single steps, for the same inputs and noise.
OWN_LOOP = """
import sys, numpy, torch
from lerobot.configs.policies import PreTrainedConfig
from lerobot.policies.factory import get_policy_class, make_pre_post_processors
from lerobot.policies.utils import prepare_observation_for_inference
folder, history = sys.argv[1], dict(numpy.load("history.npz"))
config = PreTrainedConfig.from_pretrained(folder)
policy = get_policy_class(config.type).from_pretrained(folder)
before, after = make_pre_post_processors(config, folder)
def act(step):
    seen = {name: array[step] for name, array in history.items()}
    return after(policy.select_action(before(prepare_observation_for_inference(seen, "cpu", "Do it"))))[0].numpy()
[act(step) for step in range(4)]
torch.manual_seed(1)
expected = [act(4) for _ in range(4)]
from robot_rl.learning.foreign import flows, host
ours = host.Host(folder, "Do it", seed=1)
last = {name: array[None, 5 - config.n_obs_steps :] for name, array in history.items()}
found = [expected, ours.act(last, first=True)["actions"][0]]
if config.type in flows.FLOWS:
    flow = flows.FLOWS[config.type](ours.policy)
    torch.manual_seed(1)
    sample = torch.randn(1, *flow.shape)
    with torch.no_grad():
        step = flow.stepper(flow.condition(ours.prepare(last)))
        for number in range(flow.steps):
            sample = step(sample, number)
    found.append(ours.finish(sample[:, flow.played[0], flow.played[1]])["actions"][0])
numpy.save("actions.npy", found)
"""
# How far the first joint's target moves, when the rollouts that put it higher are said to have done better.
PUSHED = """
import sys, numpy, torch
from robot_rl.learning.foreign.tuner import Tuner
tuner = Tuner(sys.argv[1], "Do it")
history = numpy.load("history.npz").items()
seen = {name: numpy.repeat(array[None, : tuner.config.n_obs_steps], 16, 0) for name, array in history}
def mean():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return tuner.act(seen, first=True)["actions"][..., 0].mean()
before = mean()
for _ in range(6):
    targets = tuner.explore(seen, list(range(16)))["actions"][..., 0].mean(1)
    tuner.learn({"advantages": (targets - targets.mean()) / targets.std()})
numpy.save("gain.npy", mean() - before)
"""


def lerobot(*arguments):
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([find_python(), *arguments], env=environment, capture_output=True, text=True, timeout=300)
    assert not done.returncode, done.stderr[-3000:]


def train(kind, dataset, out):
    options = f"dataset.repo_id=local/demos dataset.root={dataset} dataset.video_backend=pyav output_dir={out} steps=1"
    options += f" batch_size=2 num_workers=0 policy.type={kind} policy.device=cpu policy.push_to_hub=false"
    options += " trackio.enable=false"
    keys = [*options.split(), *(f"policy.{each}" for each in SMALL[kind].split())]
    lerobot("-m", "lerobot.scripts.lerobot_train", *(f"--{key}" for key in keys))


@pytest.mark.parametrize("kind", SMALL)
def test_a_checkpoint_is_improved_served_and_trained_on_from_the_export(cli, tmp_path, kind):
    cli("record", *CELL, "task.operator=brisk", "transport=local", "episodes=1", "out=demos")
    cli("data", "export", "path=demos", "out=set", "format=lerobot", "like=joints", *CELL, PROMPT)
    train(kind, "set", "model")

    rng = np.random.default_rng(0)
    views = {
        f"observation.images.{name}": rng.integers(0, 255, (5, 64, 64, 3), np.uint8) for name in ("front", "wrist")
    }
    np.savez("history.npz", **views, **{"observation.state": rng.uniform(0, 40, (5, 6)).astype(np.float32)})
    lerobot("-c", OWN_LOOP, "model/checkpoints/last/pretrained_model")
    expected, played, *stepped = np.load("actions.npy")
    assert played == pytest.approx(expected, abs=1e-3)
    assert len(stepped) == (kind != "act")
    assert all(each == pytest.approx(expected, abs=0.5) for each in stepped)  # SmolVLA's own are in bfloat16

    short = [*SMALL_AGENT, *CELL, "task.max_steps=12", "transport=local", "stop.robot_minutes=0.05", "eval_episodes=0"]
    cli("train", "base=model", *short, PROMPT, "run_dir=run")
    assert RunFolder(Path("run")).episodes.episodes()[0].load().extras[BASE_ACTIONS].any()
    assert Path(cli("export", "policy=run", "out=shipped/skill.onnx")["base"]).parent.name == "shipped"
    with SkillCell(f"skills.pick={tmp_path}/shipped/skill.onnx", f"out={tmp_path}/served") as cell:
        cell.reset("pick")
        assert cell.run("pick").reason == "timeout"
    cli("data", "export", "path=run", "out=again", "format=lerobot", "like=model")
    train(kind, "again", "second")
    if kind == "act":
        assert "this is 'act'" in cli("train", "base=model", *short, "agent=dsrl", fails=True)["error"]
    else:
        cli("train", "base=model", *short, PROMPT, "agent=dsrl", "run_dir=steered")
        assert RunFolder(Path("steered")).episodes.episodes()[0].load().extras[STEERING_NOISE].any()
        cli("export", "policy=steered", "out=steered.onnx")
        assert cli("eval", "policy=steered.onnx", "episodes=1")["episodes"] == 1
        tuning = cli("tune", "base=model", "out=tuned", *CELL, PROMPT, "task.max_steps=8", "stop.robot_minutes=0.1")
        assert tuning["episodes"] == 16
        assert cli("eval", "base=tuned", *CELL, PROMPT, "task.max_steps=8", "episodes=1")["episodes"] == 1
        lerobot("-c", PUSHED, "model/checkpoints/last/pretrained_model")
        assert np.load("gain.npy") > 0
