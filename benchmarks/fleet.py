"""Several lockstep cells that feed one learner, scored as `robot-rl bench` scores one."""

import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from commands import ROOT, RUNS

from robot_rl.acting.actor import Actor
from robot_rl.bench.results import first_reliable
from robot_rl.bench.scores import Scorer
from robot_rl.core.episode import Episode
from robot_rl.core.seeds import start_seed
from robot_rl.data import container
from robot_rl.data.episodes import EpisodeStore, pack_episode
from robot_rl.data.link import transfer
from robot_rl.data.weights import Weights
from robot_rl.jobs.links import LocalLink
from robot_rl.jobs.recording import record_demos
from robot_rl.jobs.runner import lockstep_actor
from robot_rl.learning.learner import Learner
from robot_rl.learning.policy import TorchPolicy
from robot_rl.learning.settings import AgentSettings
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

CELLS = 4
SNAPSHOT_SECONDS, BUDGET_SECONDS = 30, 480
"""Of all cells' time together, as for the one cell in results/headline. So both are rounded up by the same share."""
_SEED_STRIDE = 1000  # between the cells' seeds, which gives each its own starts


@dataclass
class Cell:
    """Its `episode` is under way until the actor's clock says."""

    actor: Actor
    seed: int
    episode: Episode | None = None
    count: int = 0

    def run(self, weights: Weights, agent: AgentSettings) -> None:
        policy, start = TorchPolicy(weights), start_seed("training", self.seed, self.count)
        policy.explore(start if agent.explores(self.count) else None)
        self.episode = self.actor.run_episode(policy, "training", self.count, start)
        self.count += 1


def learn(fixed_updates: bool, seed: int, agent: str = "default") -> dict[str, Any]:
    """The cells take turns by their clocks, so the learner never has an episode before the time at which it ends.

    With `fixed_updates` the learner makes as many updates a second as it does for one cell.
    """
    ratio = load_config().agent.updates_per_step / (CELLS if fixed_updates else 1)
    learning = [f"agent={agent}", "agent.threads=1", f"agent.updates_per_step={ratio}"]
    config = load_config([*learning, "transport=local", f"seed={seed}"])
    folder = RunFolder(ROOT / RUNS / f"fleet_{agent}{'_fixed' if fixed_updates else ''}-{seed}")
    shutil.rmtree(folder.path, ignore_errors=True)
    with lockstep_actor(config.in_lockstep("simulated"), demonstrate=True) as actor:
        record_demos(actor, folder.demos, config.demo_episodes, seed)
    learner, scorer = Learner(config.spec, config.agent, seed, folder.learner), Scorer(config, folder, lambda: False)
    link = LocalLink(learner)
    for stored in folder.demos.episodes():
        link.send(stored.id, stored.path.read_bytes)
    link.send(*transfer.note(demos=config.demo_episodes))
    seconds = dict.fromkeys(("receiving", "updating"), 0.0)
    with ExitStack() as stack:
        actors = [stack.enter_context(lockstep_actor(config)) for _ in range(CELLS)]
        cells = [Cell(actor, seed + _SEED_STRIDE * index) for index, actor in enumerate(actors)]
        link.catch_up(lambda: None)
        pretrained, snapshots = learner.updates, -1.0
        while True:
            cell = min(cells, key=lambda each: each.actor.robot_seconds)
            now, cell.actor.cell, started = cell.actor.robot_seconds, str(cell.seed), time.thread_time()
            if cell.episode:
                learner.receive(pack_episode(cell.episode)[1])
            seconds["receiving"] += (received := time.thread_time()) - started
            link.catch_up(lambda: None)
            seconds["updating"] += time.thread_time() - received
            if (due := CELLS * now // SNAPSHOT_SECONDS) > snapshots:
                snapshots, path = due, folder.path / "snapshots" / f"policy-{now:08.2f}s.safetensors"
                container.write_atomically(path, learner.weights().pack(robot_seconds=now))
                if scorer.catch_up(stop_when_reached=True) or CELLS * now >= BUDGET_SECONDS:
                    break
            cell.run(learner.weights(), config.agent)
    reliable, stored_episodes = first_reliable(scorer.snapshots), EpisodeStore(folder.learner / "episodes").episodes()
    cell_seconds = 60 * sum(share["robot_minutes"] for share in learner.status()["cells"].values())
    sent = sum(each.path.stat().st_size for each in stored_episodes if each.info.purpose == "training")
    return {
        "cells": CELLS,
        "updates_per_step": ratio,
        "elapsed_minutes_to_95": round(reliable.robot_seconds / 60, 3) if reliable else None,
        "snapshots": [list(each.model_dump().values()) for each in scorer.snapshots],
        "learner_cpu_share_of_a_cell": {part: round(spent / cell_seconds, 4) for part, spent in seconds.items()},
        "update_ms": round(1000 * seconds["updating"] / (learner.updates - pretrained), 1),
        "episode_kilobytes_per_second_of_a_cell": round(sent / cell_seconds / 1000),
        "weights_kilobytes": round(len(learner.weights().pack()) / 1000),
    }
