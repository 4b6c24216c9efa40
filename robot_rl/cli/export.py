"""`robot-rl export`: pack a policy as one ONNX file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from robot_rl.acting.policies.onnx_policy import OnnxPolicy
from robot_rl.acting.rewards.settings import RewardSettings
from robot_rl.cli.arguments import only_paths
from robot_rl.core.errors import ConfigError, RobotRLError
from robot_rl.core.spec import STATE
from robot_rl.data import container, exported
from robot_rl.data.weights import Weights
from robot_rl.jobs.skill_export import files_to_carry
from robot_rl.learning.export import to_onnx
from robot_rl.learning.policy import TorchPolicy
from robot_rl.runs.base_policy.copies import keep_base
from robot_rl.runs.classifier_copies import find_copies, keep_copies
from robot_rl.runs.policies import find_policy

_MAX_ERROR, _CHECKS = 1e-4, 50


def run(arguments: Sequence[str]) -> dict[str, Any]:
    source, out = only_paths(
        "export", arguments, policy="a run folder or one of its snapshots", out="the file to write"
    )
    found = find_policy(source)
    if exported.is_exported(found.path):
        raise ConfigError(f"{source} is already exported.")
    if out.exists() and not (out.is_file() and exported.is_exported(out)):
        raise ConfigError(f"out={out} exists and is no exported policy, so it is left alone. Choose another.")
    policy = TorchPolicy(Weights.read(found.path)[0])
    header = exported.ExportHeader(spec=found.spec, version=policy.version, config=found.config)
    reward = find_copies(RewardSettings.model_validate(found.config["reward"]), *found.folders)
    files, carries = files_to_carry(found, reward)
    blob = exported.pack(to_onnx(policy), header, policy.weights, files)
    error = _largest_difference(policy, OnnxPolicy(header, blob))
    if not error <= _MAX_ERROR:
        raise RobotRLError(f"The exported actions differ by {error:.1e}, more than {_MAX_ERROR}. Nothing was written.")
    classifiers = [entry.path for entry in keep_copies(reward, out.parent).entries() if entry.path]
    beside = {"classifiers": classifiers, "base": found.base.policy and keep_base(found.base.policy, out.parent)}
    container.write_atomically(out, blob)
    result = {"out": str(out), "bytes": len(blob), "updates": policy.version, "max_action_error": error}
    return result | carries | {key: value for key, value in beside.items() if value}


def _largest_difference(first: TorchPolicy, second: OnnxPolicy) -> float:
    rng, differences, spec = np.random.default_rng(0), [], first.spec
    for _ in range(_CHECKS):
        observation: dict = {name: rng.integers(0, 256, view.shape, np.uint8) for name, view in spec.cameras.items()}
        observation[STATE] = rng.normal(0, 0.05, first.blank_observation()[STATE].shape).astype(np.float32)
        differences.append(np.abs(first.plan(observation) - second.plan(observation)))
    return float(np.max(differences))
