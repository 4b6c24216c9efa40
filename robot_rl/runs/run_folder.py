"""A training run on disk. docs/data.md lists its files."""

import contextlib
import itertools
import json
import logging
import os
import platform
import shutil
import subprocess
import time
import uuid
from importlib import metadata
from pathlib import Path
from typing import Any

from robot_rl.core.episode import EpisodeInfo
from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.base_policy.copies import is_base_copy
from robot_rl.runs.classifier_copies import is_copy
from robot_rl.runs.locks import lock_folder
from robot_rl.runs.own_code import recognise_own_code
from robot_rl.runs.repair import repair_episodes, set_aside_deleted
from robot_rl.settings.config import Config
from robot_rl.settings.yaml_files import YamlFile, dump

_DEPENDENCIES = (
    "robot_rl",
    "torch",
    "mujoco",
    "numpy",
    "gymnasium",
    "rclpy",
    "safetensors",
    "hydra-core",
    "franky-control",
    "gym-hil",
    "metaworld",
    "transformers",
)
# Stored episodes and weights mean something else once one of these changes.
_FIXED_KEYS = (
    "task.name",
    "task.scene",
    "task.goal",
    "task.gripper",
    "task.two_way",
    "task.wrench",
    "task.second_arm.reset.position",
    "task.second_arm.workspace.orientation",
    "task.rate_hz",
    "task.action_scale.",
    "task.gains.",
    "task.reset.position",
    "task.workspace.orientation",
    *(f"task.gym.{key}" for key in ("id", "module", "kwargs", "wrappers", "action_repeat", "success", "state")),
    "task.gym.observe",
    "task.gym.success_at",
    "camera.names",
    "camera.size",
    "camera.crops.",
    "robot.kind",
    "robot.arm",
    "robot.flange",
    "robot.blank_cameras",
    "robot.franka.tool_",
    "reward.",
    "agent.network.",
    "agent.method",
    "agent.rl100.",
)
_log = logging.getLogger(__name__)


class RunFolder:
    """The paths of one run, and its record of how it was started."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.demos, self.episodes = EpisodeStore(path / "demos"), EpisodeStore(path / "episodes")
        self.prior = EpisodeStore(path / "prior")
        """Copies of the old episodes that it was given."""
        self.learner, self.policy = path / "learner", path / "policy.safetensors"
        self._record, self._config = path / "run.json", path / "config.yaml"

    @classmethod
    def fresh(cls, task: str) -> "RunFolder":
        """A new folder under `runs/`. Two runs that start in the same second get one each."""
        stem = f"{task}-{time.strftime('%Y%m%d-%H%M%S')}"
        for count in itertools.count(1):
            path = Path("runs", stem if count == 1 else f"{stem}-{count}").absolute()
            path.parent.mkdir(exist_ok=True)
            try:
                path.mkdir()
            except FileExistsError:
                continue
            break
        return cls(path)

    @property
    def exists(self) -> bool:
        return self._record.is_file()

    def stored_config(self) -> dict[str, Any] | None:
        """The config to resume with. None if the run has no data yet, and so can still become anything."""
        data = (self.demos.folder, self.episodes.folder, self.prior.folder, self.learner)
        if not (self.exists and any(path.exists() for path in data)):
            return None
        self._read_record()
        with container.reading(self._config):
            content = container.read_bytes(self._config)
        try:
            stored = YamlFile(self._config, content)
        except ConfigError as error:
            raise DataError(str(error)) from error
        recognise_own_code(stored, self.path)
        return stored

    def claim(self) -> int:
        """Make the folder, lock it against a second writer until the returned descriptor is closed, and repair it."""
        # Classifiers and a base policy are copied in just before the record is written.
        others = (path for path in self.path.glob("[!.]*") if not (is_copy(path) or is_base_copy(path)))
        if self.path.exists() and not self.exists and (self.path.is_file() or any(others)):
            raise ConfigError(f"run_dir={self.path} is neither a run folder nor empty. Choose another.")
        lock = lock_folder(self.path, "training in")
        try:
            self.repair()
        except (DataError, OSError):
            os.close(lock)
            raise
        return lock

    def repair(self) -> None:
        """Copy each damaged episode again, or set it aside if it has no intact copy."""
        repair_episodes([self.demos, self.prior, self.episodes, EpisodeStore(self.learner / "episodes")])

    def follow_edits(self, own_learner: bool) -> None:
        """Take up what someone did by hand in the folder. A fleet's learner has the episodes of other folders too."""
        stores = [self.demos, self.prior, self.episodes]
        for store in stores:
            store.warn_of_stray_marks()
        if own_learner:
            set_aside_deleted(EpisodeStore(self.learner / "episodes"), stores)

    def begin(self, config: Config) -> str:
        """Record this start of the run, and return the run's id."""
        record: dict[str, Any] = {"run_id": uuid.uuid4().hex[:12], "starts": []}
        if self.exists:
            record = self._read_record()
        record["format_version"] = container.FORMAT_VERSION
        start = {"seed": config.seed, "home": os.path.expanduser("~"), **provenance()}
        record["starts"].append({"time": time.strftime("%Y-%m-%dT%H:%M:%S%z"), **start})
        self.write_json(self._record.name, record)
        container.write_atomically(self._config, dump(config.model_dump(mode="json")))
        return record["run_id"]

    def attempts(self) -> list[EpisodeInfo]:
        """Every training episode that took the arm's time, once: a false success is stored twice."""
        return list({stored.info.index: stored.info for stored in self.episodes.episodes(with_discarded=True)}.values())

    def starts(self) -> list[dict[str, Any]]:
        """The time, the seed and the `provenance` of each start, oldest first."""
        return self._read_record()["starts"]

    def commits(self) -> list[str | None]:
        """The git commit of each start, oldest first."""
        return [start.get("commit") for start in self.starts()]

    def snapshot_path(self, robot_seconds: float) -> Path:
        return self.path / "snapshots" / f"policy-{robot_seconds:06.0f}s.safetensors"

    def snapshots(self, since: float = 0) -> list[Path]:
        """What it would have handed over, from that robot-second on, oldest first."""
        first = self.snapshot_path(since)
        return sorted(path for path in first.parent.glob("policy-*") if path >= first)

    def saved_updates(self) -> int:
        """The count of updates in the name of the newest checkpoint."""
        paths = self.learner.glob("checkpoints/checkpoint-*.safetensors")
        return max((int(path.stem.rpartition("-")[2]) for path in paths), default=0)

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        container.write_atomically(self.path / name, json.dumps(content, indent=2).encode() + b"\n")

    def _read_record(self) -> dict[str, Any]:
        with container.reading(self._record):
            record = json.loads(container.read_bytes(self._record))
            container.check_version(record["format_version"])
            return {**record, "run_id": record["run_id"], "starts": list(record["starts"])}


def check_resume(before: Config, now: Config) -> None:
    """List what has changed, and raise `ConfigError` if any of it would spoil the run's data."""
    changes = {key: f"{key}: {old} -> {new}" for key, (old, new) in before.differences(now).items()}
    # A retrained classifier still judges the same task.
    same_reward = before.reward.with_paths(lambda path: "") == now.reward.with_paths(lambda path: "")
    fixed = tuple(key for key in _FIXED_KEYS if not (same_reward and key == "reward."))
    if now.agent.method == "rl100":
        fixed += ("agent.pretrain_updates",)  # its schedule counts on them
    if refused := [text for key, text in changes.items() if key.startswith(fixed)]:
        raise ConfigError(
            f"Cannot resume, because the run's data would not fit these changes: {'; '.join(refused)}. "
            "Undo them, or choose a new run_dir."
        )
    for text in changes.values():
        _log.info("Changed since the last start: %s", text)


def provenance() -> dict[str, Any]:
    """The git commit of this code, if it runs from a checkout, and the versions of what it stands on."""
    root, commit = Path(__file__).resolve().parents[2], None
    if (root / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        commit = subprocess.run(describe, capture_output=True, text=True, timeout=10).stdout.strip() or None
    versions = {"python": platform.python_version()}
    for name in _DEPENDENCIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {"commit": commit, "versions": versions}
