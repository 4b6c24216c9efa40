"""What a command asks of the nodes."""

import uuid
from pathlib import Path
from typing import Literal

from robot_rl.core.errors import ConfigError
from robot_rl.core.protocols import OWN_TASK
from robot_rl.core.settings import Settings
from robot_rl.core.spec import ARMS
from robot_rl.runs.chains import chained_tasks
from robot_rl.settings.cell_tasks import Tasks, camera_sources
from robot_rl.settings.config import Config
from robot_rl.settings.hardware import BRIDGED

BRIDGED_NAMESPACE = "robot_rl"
"""The drivers behind a bridge use some of our topics' names, in the root namespace."""
ARM_PREFIXES = ("", f"{ARMS[1]}/")
"""What the names of each arm's topics and services start with."""

_ARM_NODES = {"reset": 0, f"reset_{ARMS[1]}": 1, "controller": 0, f"controller_{ARMS[1]}": 1}


def arm_prefixes(config: Config) -> tuple[str, ...]:
    return ARM_PREFIXES[: len(config.task.arms)]


class Job(Settings):
    """One command's work. Every node is handed the same one, and takes its part with `for_node`."""

    kind: Literal["train", "record", "trials", "cell", "env", "teach", "probe", "learn", "serve"]
    config: Config
    namespace: str
    folder: Path | None = None
    """The run folder, where episodes go, or what holds each served skill's folder."""
    policies: tuple[Path, ...] = ()
    chains: dict[str, tuple[str, ...]] = {}
    """Skills to serve one after the other."""
    tasks: dict[str, Config] = {}
    """Those between which the cell switches, if it has several."""
    run_id: str = ""
    whole: Config | None = None
    """The config of both arms, where `config` is one arm's."""
    ros_arguments: tuple[str, ...] = ()
    """What follows `--ros-args`, for a node that runs alone."""
    restarted: bool = False
    """Whether the node that holds it replaces one that failed."""

    @classmethod
    def create(cls, kind: str, config: Config, **fields: object) -> "Job":
        """A job that starts its own twin takes a unique namespace, so that it cannot reach an arm nearby."""
        name, teleop = config.namespace or "", config.teleop
        if config.task.second_arm and teleop.has_node and (teleop.kind, teleop.devices) != ("spacemouse", 2):
            raise ConfigError(
                "Two arms need a stick each. Give teleop=spacemouse teleop.devices=2, "
                f"or teleop=external and publish teleop/joy and {ARM_PREFIXES[1]}teleop/joy."
            )
        if config.robot.kind == "twin" and kind != "cell":
            name = name or f"twin_{uuid.uuid4().hex[:8]}"
        elif config.robot.kind in (*BRIDGED, "ros2_control"):
            name = name or BRIDGED_NAMESPACE
        if config.task.after and kind in ("train", "record", "trials", "env"):
            fields["tasks"] = chained_tasks(config)
        return cls.model_validate({"kind": kind, "config": config, "namespace": "/" + name.lstrip("/"), **fields})

    @property
    def cell_tasks(self) -> Tasks:
        return self.tasks or {OWN_TASK: self.config}

    @property
    def nodes(self) -> list[str]:
        """The nodes to run, in the order in which to stop them. A name starts with its module's in `nodes`."""
        if self.kind == "learn":
            return ["learner"]
        config, kind = self.config, self.config.robot.kind
        acts, probes, own_cell = self.kind in ("train", "record", "trials"), self.kind == "probe", kind != "cell"
        arm_nodes = [name for name, arm in _ARM_NODES.items() if arm < len(config.task.arms)]
        on_arms_bus = config.robot.gripper.kind == "so101"
        wanted = {
            "actor": acts,
            "skills": self.kind == "serve",
            # The arm stops before the learner takes its time to save.
            **dict.fromkeys(arm_nodes, own_cell and self.kind not in ("teach", "probe")),
            "twin": kind == "twin",
            "arm": config.robot.has_driver,
            "gripper": config.robot.has_driver and self.moves_gripper and not probes and not on_arms_bus,
            "operator": acts and config.teleop.kind == "simulated",
            "teleop": config.teleop.has_node and not probes,
            **{f"camera_{name}": own_cell and not probes for name in camera_sources(self.cell_tasks)},
            "uplink" if config.fleet.key_file else "learner": self.kind == "train",
        }
        return [name for name, runs in wanted.items() if runs]

    @property
    def moves_gripper(self) -> bool:
        return any(config.task.moves_gripper for config in self.cell_tasks.values())

    @property
    def replaceable_nodes(self) -> list[str]:
        """Not an arm or a gripper, whose drivers may move as they start, nor an actor that holds a score in memory."""
        if not (self.has_operator or self.kind == "learn"):
            return []
        kept = ("twin", "arm", "gripper", "actor") if self.kind == "trials" else ("twin", "arm", "gripper")
        return [name for name in self.nodes if name not in kept]

    @property
    def in_fleet(self) -> bool:
        """Whether actor and learner are in different commands."""
        return self.kind in ("train", "learn") and self.config.fleet.key_file is not None

    @property
    def learners_run(self) -> str:
        """The run id in messages to and from the learner."""
        return self.config.fleet.name if self.in_fleet else self.run_id

    @property
    def networked_node(self) -> str:
        """The one node that other machines can reach; empty if there is none."""
        return "" if not self.in_fleet else "learner" if self.kind == "learn" else "uplink"

    @property
    def has_operator(self) -> bool:
        """Whether it is one for which a person may want the console."""
        return self.kind in ("train", "record", "trials", "cell", "serve", "teach")

    def for_node(self, name: str) -> "Job":
        """The job as one of `nodes` sees it. A controller or a reset has only its own arm's config and namespace."""
        if name not in _ARM_NODES or not self.config.task.second_arm:
            return self
        config, namespace = self.config.arms[_ARM_NODES[name]], self.namespace
        if _ARM_NODES[name]:
            # The first arm resets last, so it is the one to lay out the scene.
            config = config.model_copy(update={"robot": config.robot.model_copy(update={"scene_node": None})})
            namespace = f"{namespace.rstrip('/')}/{ARMS[1]}"
        tasks = {task: whole.arms[_ARM_NODES[name]] for task, whole in self.tasks.items()}
        return self.model_copy(update={"config": config, "tasks": tasks, "namespace": namespace, "whole": self.config})
