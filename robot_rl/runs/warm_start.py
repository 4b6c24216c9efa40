"""Works out a run's config and first weights, from the run that it resumes or from what it starts from."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robot_rl.core.errors import ConfigError
from robot_rl.core.plugins import is_reference, is_server
from robot_rl.core.settings import flatten
from robot_rl.data import exported
from robot_rl.data.weights import FINGERPRINT, Weights
from robot_rl.learning import checkpoints, start
from robot_rl.learning.settings import NetworkSettings
from robot_rl.runs.base_policy.checkpoint import find_checkpoint
from robot_rl.runs.base_policy.copies import find_trusted_base, identity
from robot_rl.runs.classifier_copies import find_copies
from robot_rl.runs.policies import FoundPolicy, find_policy
from robot_rl.runs.run_folder import RunFolder, check_resume
from robot_rl.runs.sources import require_path
from robot_rl.settings.config import Config
from robot_rl.settings.loading import load_config, validate
from robot_rl.settings.overrides import to_path

_CELL_GROUPS = ("task", "robot", "camera", "teleop", "reward", "safety")
# Weights mean something else without these.
_WEIGHTS_KEYS = ("agent.network.", "agent.discount", "agent.value_range", "agent.nudge")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """A run's config, and the weights that it has yet to be given."""

    config: Config
    resumes: bool
    weights: start.Start | None = None


def plan_run(paths: Mapping[str, Path], overrides: Sequence[str], defaults: Sequence[str] = ()) -> Plan:
    """A new run takes its cell from the policy or the run that it starts from, and then the command's `defaults`."""
    run = RunFolder(paths["run_dir"]) if "run_dir" in paths else None
    overrides, base = resolve_base(overrides)
    if "init" in paths and base:
        raise ConfigError("init= trains a policy on, and base= freezes one and corrects it. Give one of them.")
    if run and (stored := run.stored_config()):
        if "init" not in paths or start.exists(run.learner):
            return _resume(run, stored, overrides, names_base=bool(base))
        if run.learner.exists():  # else it was stopped while its episodes were copied in
            raise ConfigError(f"{run.path} began without init=. Leave it out, or choose a new run_dir.")
    if "init" in paths:
        source = find_policy(paths["init"])
        if (agent := validate(source.config).agent).improves_base or agent.network.denoising_steps:
            hint = "Resume its run instead." if agent.improves_base else "Give it as base=, or its run as data=."
            raise ConfigError(
                f"init={paths['init']} is a residual or a diffusion policy, which SAC cannot train. {hint}"
            )
        config = _inherit(source, "warm", [*defaults, *_weights_overrides(source.config), *overrides])
        return Plan(config, False, _read_start(paths["init"], source, config))
    if base and Path(base).is_file() and exported.is_ours(Path(base)):
        if (source := find_policy(Path(base))).base.policy:
            raise ConfigError(f"The base {base} is a residual itself. Resume its run to train it on.")
        nudge = f"agent.nudge={validate(source.config).agent.nudge}"  # without which that base may stall
        return Plan(_inherit(source, "residual", [*defaults, nudge, *overrides]), False)
    overrides = [*defaults, "agent=residual", *overrides] if base else [*defaults, *overrides]
    names_task = any(override.startswith("task=") for override in overrides)
    if "data" in paths and not names_task and (trained := RunFolder(paths["data"]).stored_config()):
        return Plan(_on_cell_of(trained, [paths["data"]], "residual" if base else "iql", overrides), False)
    return Plan(load_config(overrides), False)


def resolve_base(overrides: Sequence[str]) -> tuple[list[str], str | None]:
    """The overrides with a base's folder replaced by the policy or the checkpoint in it, and that base."""
    key = "agent.base.policy="
    given = [override.removeprefix(key) for override in overrides if override.startswith(key)]
    if not given or given[-1] == "null":
        return list(overrides), None
    if not (is_reference(base := given[-1].strip("'\"")) or is_server(base)):
        require_path(path := to_path(given[-1]))
        base = str((find_checkpoint(path) or find_policy(path).path) if path.is_dir() else path)
    return [*overrides, key + base], base


def _resume(run: RunFolder, stored: dict[str, Any], overrides: Sequence[str], names_base: bool) -> Plan:
    before, has_start = validate(stored), start.exists(run.learner)
    # Naming the agent again must not lose what the run inherited.
    kept = _weights_overrides(stored) if has_start else []
    if not before.agent.network.hindsight:  # the cloning agents did not always have it
        kept.append("agent.network.hindsight=false")
    if steering := before.agent.network.steering:
        kept.append(f"agent.network.steering={list(steering)}")
    if before.agent.base.policy or run.prior.paths():
        kept.append(f"agent.discount={before.agent.discount}")
    if (old_base := before.agent.base.policy) and not names_base:
        # As an override, it will pass for the user's own.
        kept.append(f"agent.base.policy={find_trusted_base(old_base, run.path)}")
    config = load_config([*kept, *overrides], base=stored)
    if old_base and (new_base := config.agent.base.policy) and identity(new_base) != identity(old_base):
        raise ConfigError(
            f"{run.path} corrects another base than {new_base}. Leave base= out, or choose a new run_dir."
        )
    config = config.model_copy(update={"reward": find_copies(config.reward, run.path)})
    check_resume(before, config)
    return Plan(config, True)


def _inherit(source: FoundPolicy, agent: str, overrides: Sequence[str]) -> Config:
    config = _on_cell_of(source.config, source.folders, agent, overrides)
    config.spec.require_same(source.spec, f"The policy {source.path}")
    return config


def _on_cell_of(stored: Mapping[str, Any], folders: Sequence[Path], agent: str, overrides: Sequence[str]) -> Config:
    """`folders` may hold its classifiers. An agent's file builds on `agent`."""
    trained = validate(stored)
    trained = trained.model_copy(update={"reward": find_copies(trained.reward, *folders)})
    tree = trained.model_dump(mode="json", include={*_CELL_GROUPS})
    preset = load_config([f"agent={agent}"]).agent.model_dump(mode="json", exclude_unset=True)
    return load_config([f"agent.discount={trained.agent.discount}", *overrides], base=tree | {"agent": preset})


def _weights_overrides(trained: Mapping[str, Any]) -> list[str]:
    """A real cell has no ground truth, so privileged critics stay behind."""
    values = flatten({"agent": validate(trained).agent.model_dump(mode="json")})
    kept = {key: value for key, value in values.items() if key.startswith(_WEIGHTS_KEYS)}
    kept.pop("agent.network.privileged")
    if strength := values["agent.photometric"]:  # at 0 the new robot's default holds
        kept["agent.photometric"] = strength
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in kept.items()]


def _read_start(given: Path, source: FoundPolicy, config: Config) -> start.Start:
    """A run gives its critics too, if it has a checkpoint."""
    weights = exported.read_weights(source.path) if exported.is_exported(source.path) else Weights.read(source.path)[0]
    network = config.agent.network.model_dump()
    for key in ("channels", "features", "hidden", "predict_goal", "goal_only", "hindsight"):
        if (trained := weights.network.get(key, NetworkSettings.model_fields[key].default)) != network[key]:
            raise ConfigError(f"init={given} has agent.network.{key}={trained}, which cannot change.")
    checkpoint = checkpoints.newest(RunFolder(given).learner / "checkpoints") if given.is_dir() else None
    _log.info("Starting from the policy%s of %s.", " and the critics" if checkpoint else "", given)
    # The stored policy is the one that was scored. The learner may have gone on after it.
    arrays = (checkpoint[1].arrays if checkpoint else {}) | start.from_policy(weights)
    return start.Start(arrays, weights.network.get(FINGERPRINT))
