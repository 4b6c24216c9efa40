"""Improving LeRobot's policies. It needs `make lerobot`.

The checkpoints are small, and are trained here for a few minutes by LeRobot's own script, on the brisk simulated
operator's demos.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from commands import ROOT, RUNS, TIMEOUT, robot_rl
from tasks import LOCKSTEP

from robot_rl.acting.policies.residual import BASE_ALONE
from robot_rl.data.weights import Weights
from robot_rl.runs.base_policy.lerobot import find_python
from robot_rl.runs.run_folder import RunFolder

FOLDER = RUNS / "bases"
MINUTES, DEMO_SEED = 10, 100


@dataclass(frozen=True)
class Base:
    cell: tuple[str, ...]
    demos: int
    export: tuple[str, ...]
    checkpoint: int
    """The step at which it is taken. With `demos`, it was chosen for a score of 20% to 70% on tuning starts."""
    options: str


BASES = {
    "diffusion": Base(
        ("task=peg_insert",),
        demos=100,
        export=(),
        checkpoint=500,
        options="steps=2000 policy.n_obs_steps=1 policy.horizon=8 policy.n_action_steps=4 policy.drop_n_last_frames=0 "
        "policy.down_dims=[64,128] policy.kernel_size=3 policy.diffusion_step_embed_dim=32 "
        "policy.use_separate_rgb_encoder_per_camera=false policy.noise_scheduler_type=DDIM "
        "policy.num_inference_steps=5 policy.prediction_type=sample policy.optimizer_lr=5e-4 "
        "policy.scheduler_warmup_steps=50",
    ),
    "act": Base(
        ("task=so101_pick_place", "robot=twin_so101"),
        demos=3,
        export=("like=joints", "task=so101_pick_place", "robot=twin_so101"),
        checkpoint=100,
        options="steps=100 policy.chunk_size=10 policy.n_action_steps=5 policy.dim_model=128 policy.n_heads=4 "
        "policy.dim_feedforward=512 policy.n_encoder_layers=2 policy.use_vae=false policy.dropout=0 "
        "use_policy_training_preset=false optimizer.type=adamw optimizer.lr=2e-4 optimizer.weight_decay=1e-4 "
        "scheduler.type=diffuser scheduler.name=cosine scheduler.num_warmup_steps=50",
    ),
}
_TRAINING = (
    "dataset.repo_id=local/demos dataset.video_backend=pyav policy.device=cpu policy.push_to_hub=false "
    "trackio.enable=false num_workers=0 batch_size=16 save_freq=250 seed=0"
)
# torchvision's own ImageNet weights, as timm publishes them, for machines that reach only Hugging Face.
_FETCH_BACKBONE = """
import os, torch, huggingface_hub, safetensors.torch
os.makedirs(folder := torch.hub.get_dir() + "/checkpoints", exist_ok=True)
weights = safetensors.torch.load_file(huggingface_hub.hf_hub_download("timm/resnet18.tv_in1k", "model.safetensors"))
torch.save(weights, folder + "/resnet18-f37072fd.pth")
"""


def in_lerobot(*arguments: object) -> subprocess.Popen:
    if not (python := find_python()):
        raise SystemExit("This benchmark needs LeRobot. Run make lerobot.")
    environment = os.environ | {"TORCH_HOME": str(ROOT / FOLDER / "torch"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    return subprocess.Popen([python, *map(str, arguments)], cwd=ROOT, env=environment)


def checkpoint(name: str) -> Path:
    """It is trained once, and serves every seed."""
    base, folder = BASES[name], FOLDER / name
    step = folder / "checkpoints" / f"{base.checkpoint:06d}"
    if not (ROOT / step / "training_state").exists():
        demos, dataset = FOLDER / f"{name}_demos", FOLDER / f"{name}_set"
        keys = [*base.cell, "task.operator=brisk", "transport=local", f"seed={DEMO_SEED}"]
        robot_rl("record", *keys, f"episodes={base.demos}", f"out={demos}")
        if not (ROOT / dataset).exists():
            robot_rl("data", "export", f"path={demos}", f"out={dataset}", "format=lerobot", *base.export)
        in_lerobot("-c", _FETCH_BACKBONE).wait(TIMEOUT)
        options = [f"policy.type={name}", f"dataset.root={dataset}", f"output_dir={folder}"]
        options += f"{_TRAINING} {base.options}".split()
        training = in_lerobot("-m", "lerobot.scripts.lerobot_train", *(f"--{each}" for each in options))
        deadline = time.monotonic() + TIMEOUT
        while training.poll() is None and time.monotonic() < deadline and not (ROOT / step / "training_state").exists():
            time.sleep(5)
        training.terminate()
    return step / "pretrained_model"


def score(seed: int, *policy: str) -> dict[str, Any]:
    result = robot_rl("eval", *policy, f"seed={seed}")
    return {key: result[key] for key in ("successes", "episodes", "cycle_seconds", "peak_force")}


def alone(name: str, seed: int) -> dict[str, Any]:
    return score(seed, f"base={checkpoint(name)}", *BASES[name].cell)


def improve(name: str, label: str, overrides: Sequence[str], seed: int, minutes: int = MINUTES) -> dict[str, Any]:
    """With no demos. What the run would hand over is scored at every second minute, unless that is the base alone."""
    folder, keys = RUNS / f"{label}-{seed}", [*BASES[name].cell, "log.snapshot_seconds=120", *overrides, *LOCKSTEP]
    keys += [f"stop.robot_minutes={minutes}", f"seed={seed}", f"run_dir={folder}"]
    result = robot_rl("train", f"base={checkpoint(name)}", *keys)
    run, scores, by_minute = RunFolder(ROOT / folder), {}, {}
    for path in [*run.snapshots(), run.policy]:
        weights, context = Weights.read(path)
        if weights.version != BASE_ALONE and weights.version not in scores:
            scores[weights.version] = score(seed, f"policy={path}")
        by_minute[round(context["robot_seconds"] / 60)] = scores.get(weights.version, "the base")
    infos = [stored.info for stored in run.episodes.episodes()]
    curve = [[round(info.robot_seconds), info.steps, info.takeover_steps, int(info.success)] for info in infos]
    return result | {"by_minute": by_minute, "curve": curve}


def act_with_demos(seed: int) -> dict[str, Any]:
    """With 20 demos by the task's own operator. It is scored at every fifth minute."""
    demos = FOLDER / f"act_more_demos-{seed}"
    robot_rl("record", *BASES["act"].cell, "transport=local", f"seed={seed}", f"out={demos}")
    return improve("act", "residual_act_with_demos", [f"demos={demos}", "log.snapshot_seconds=300"], seed)


def hard_part(seed: int) -> dict[str, Any]:
    """It is found from where the base fails on 10 tuning starts."""
    tried = FOLDER / "tried"
    if not (ROOT / tried).exists():
        robot_rl("eval", f"base={checkpoint('diffusion')}", "episodes=10", f"seed={DEMO_SEED}", f"out={tried}")
    result = improve("diffusion", "residual_hard_part", [f"hard_part={tried}"], seed, minutes=4)
    config = RunFolder(ROOT / RUNS / f"residual_hard_part-{seed}").stored_config()
    return result | {"hard_part": config["agent"]["base"]["hard_part"]}


def tune(minutes: int, seed: int) -> dict[str, Any]:
    out = RUNS / f"tune_{minutes}-{seed}"
    shutil.rmtree(ROOT / out, ignore_errors=True)
    keys = [f"stop.robot_minutes={minutes}", f"seed={seed}", f"out={out}"]
    result = robot_rl("tune", f"base={checkpoint('diffusion')}", *keys)
    return result | {"out": str(out), "eval": score(seed, f"base={out}")}


def slow_base(seed: int) -> dict[str, Any]:
    """The control period while training in real time, under a base that takes 0.5 s. Keep the machine idle."""
    keys = ["stop.robot_minutes=2", "eval_episodes=0", f"seed={seed}", f"run_dir={RUNS}/slow_base-{seed}"]
    return robot_rl("train", "base=tests/support/devices/bases.py:slow", *keys)


BENCHMARKS = {
    **{f"base_{name}": partial(alone, name) for name in BASES},
    **{f"residual_{name}": partial(improve, name, f"residual_{name}", []) for name in BASES},
    "residual_unaided": partial(improve, "diffusion", "residual_unaided", ["teleop=none"]),
    "residual_act_with_demos": act_with_demos,
    "residual_hard_part": hard_part,
    "dsrl": partial(improve, "diffusion", "dsrl", ["agent=dsrl", "teleop=none"]),
    **{f"tune_{minutes}": partial(tune, minutes) for minutes in (MINUTES, 60)},
    "slow_base": slow_base,
}
