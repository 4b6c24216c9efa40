"""The learner: takes episodes, updates the agent at the UTD ratio, and gives out weights."""

import logging
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from robot_rl.core.episode import Episode
from robot_rl.core.errors import RobotRLError
from robot_rl.core.plugins import find_class
from robot_rl.core.spec import Spec
from robot_rl.data import container, episodes
from robot_rl.data.link import transfer
from robot_rl.data.replay.buffer import Replay
from robot_rl.data.weights import FINGERPRINT, Weights
from robot_rl.learning import checkpoints, start
from robot_rl.learning.agents.anchored import Anchored
from robot_rl.learning.agents.h2o import H2o
from robot_rl.learning.agents.offline import CalQl, Iql
from robot_rl.learning.agents.rl100.agent import Rl100
from robot_rl.learning.agents.sac import Agent, CriticStep, Step, to_arrays
from robot_rl.learning.device import prepare_device
from robot_rl.learning.frames import build_frames
from robot_rl.learning.phases import Phase, phase_of, plan_phases
from robot_rl.learning.policy import open_backbone
from robot_rl.learning.settings import AgentSettings
from robot_rl.learning.trainer import Trainer

_AGENTS: dict[str, type[Agent]] = {"sac": Agent, "iql": Iql, "cal_ql": CalQl, "h2o": H2o, "rl100": Rl100, "dsrl": Agent}
_BEHIND_SECONDS = 30  # of robot time not yet learned from; an episode arrives whole, so some is normal
_CHECK_UPDATES = 100  # between looks for a NaN: each makes a GPU finish its queue
_MAX_ROLLBACKS = 3  # to one checkpoint
_log = logging.getLogger(__name__)


@dataclass
class _CellTotals:
    """What one cell has given."""

    episodes: int = 0
    robot_seconds: float = 0.0
    excerpts: dict[str, int] = field(default_factory=dict)
    """The ids of those in replay, each with its episode's index."""


class Learner:
    """Keeps its own copy of every episode, and its checkpoints, in `folder`, and resumes from them."""

    def __init__(
        self,
        spec: Spec,
        settings: AgentSettings,
        seed: int,
        folder: Path,
        needs_demos: bool = False,
        force_limit: float | None = None,
    ) -> None:
        """With `needs_demos`, a cell that says it has none does not start the learning. `force_limit` is in N."""
        self._spec, self._settings, self._seed, self._needs_demos = spec, settings, seed, needs_demos
        self._device, spec = prepare_device(settings), settings.network.own_spec(spec)
        backbone, backbone_size = open_backbone(spec, settings.network)
        self._backbone, self._fingerprint = backbone, backbone.fingerprint if backbone else None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.agent = _agent_class(settings)(spec, settings, backbone_size)
        self.agent.force_limit = force_limit or math.inf
        self.trainer = Trainer(self.agent, self._device)
        fresh = self.trainer.arrays()
        taken = start.read(folder, fresh, self._fingerprint)
        self.trainer.restore(fresh | taken)
        self._has_start, self._has_new_critics = bool(taken), not start.has_critics(taken)
        self.replay = Replay(
            spec,
            build_frames(spec, settings, backbone, self._device),
            settings.discount,
            settings.n_step,
            settings.takeovers_are_demos,
            settings.takeover_penalty,
            replace(settings.replay_options, force_limit=self.agent.force_limit),
        )
        self._store, self._checkpoints = episodes.EpisodeStore(folder / "episodes"), folder / "checkpoints"
        self.updates = self._saved_updates = checkpoints.restore(self._checkpoints, self.trainer, self._fingerprint)
        self._intact = (self.updates, self.trainer.arrays())
        self.rollbacks = self._rollbacks_in_a_row = 0
        self.received = self._store.discarded()
        """The ids of the payloads that it has."""
        self._demos_complete = False
        self._cells: defaultdict[str, _CellTotals] = defaultdict(_CellTotals)
        self._metrics: dict[str, Tensor] = {}
        self._update_seconds: deque[float] = deque(maxlen=50)
        stored_episodes = self._store.episodes()
        if stored_episodes and backbone:
            steps = sum(stored.info.steps for stored in stored_episodes)
            _log.info("Encoding the %d stored steps for replay. On a CPU, 10,000 take a few minutes.", steps)
        for stored in stored_episodes:
            self._remember(stored.id, stored.load())

    @property
    def ready(self) -> bool:
        """Whether the weights are fit to drive: the demos are in, and the updates on them are done."""
        return self._demos_complete and self.updates >= self._offline_updates

    @property
    def pending_updates(self) -> int:
        """The updates that the robot's time so far, resets included, calls for at the UTD ratio, less those made."""
        return self._pending_at(self._wanted_rate)

    @property
    def has_work(self) -> bool:
        """Whether a learner with time of its own should update: a quick machine exceeds the UTD ratio."""
        return bool(self.pending_updates or self._pending_at(self._settings.max_updates_per_step * self._spec.rate_hz))

    def receive(self, payload: bytes) -> None:
        """Take a payload, unless it is a repeat. An episode is on disk before `received` lists it."""
        with container.reading("a payload from the actor"):
            content = container.unpack(payload, episodes.KIND, transfer.EXCERPT, transfer.NOTE)
            episode = None if content.kind == transfer.NOTE else episodes.to_episode(content)
        if content.id in self.received:
            return
        if episode:
            self._spec.require_same(episode.info.spec, f"Episode {content.id}")
            if content.kind == transfer.EXCERPT:
                self._take_excerpt(content.id, episode)
            else:
                self._store.add(episode)
                self._remember(content.id, episode)
        elif discarded := content.header.get("discard"):
            if discarded not in self._store.discarded():
                self._store.discard(discarded)
            self.replay.remove(discarded)
        elif content.header["demos"] or self._has_start or not self._needs_demos:
            self._demos_complete = True
            if not (self.replay.demo_steps or self._has_start or self.replay.old_steps):
                self._warn_if_blind()
        self.received.add(content.id)

    def update(self) -> None:
        """One update. Its randomness follows from its number, so a resumed run draws what it would have."""
        started, settings = time.perf_counter(), self._settings
        seed = [self._seed, self.updates, self.rollbacks] if self.rollbacks else [self._seed, self.updates]
        self._train(np.random.default_rng(seed))
        self.updates += 1
        self._update_seconds.append(time.perf_counter() - started)
        if self.updates % settings.checkpoint_updates == 0:
            self.save()
        elif self.updates % _CHECK_UPDATES == 0:
            self.undo_divergence()

    def undo_divergence(self) -> bool:
        """Roll back if the networks hold a NaN, and say whether they did. `ready` may then be false again."""
        if diverged := not _finite(to_arrays(self.agent.state_dict())):
            self._roll_back()
        return diverged

    def weights(self) -> Weights:
        """A copy of the policy."""
        return self._as_weights(self.agent.averaged_policy)

    def save(self) -> None:
        """Write a checkpoint, if anything was learned since the last one. A full disk only costs the checkpoint."""
        if self.updates == self._saved_updates:
            return
        if not _finite(arrays := self.trainer.arrays()):
            self._roll_back()
            return
        self._intact, self._rollbacks_in_a_row = (self.updates, arrays), 0
        try:
            checkpoints.save(self._checkpoints, arrays, self.updates, self._fingerprint)
            self._saved_updates = self.updates
        except OSError as error:
            if not container.is_full_disk(error):
                raise
            _log.warning("The learner's disk is full, so the checkpoint of update %d is left out.", self.updates)

    def status(self) -> dict[str, Any]:
        """Its part of `learner/status`."""
        seconds = self._update_seconds
        return {
            "device": self._device.type,
            "ready": self.ready,
            "updates": self.updates,
            "owed": self.pending_updates,
            "updates_per_second": len(seconds) / sum(seconds) if seconds else 0.0,
            "wanted_per_second": self._wanted_rate,
            "behind": self.ready and self.pending_updates > _BEHIND_SECONDS * self._wanted_rate,
            "demo_steps": self.replay.demo_steps,
            "online_steps": self.replay.online_steps,
            "metrics": {name: float(value) for name, value in self._metrics.items()},
            "rollbacks": self.rollbacks,
            "cells": {
                name: {"episodes": totals.episodes, "robot_minutes": round(totals.robot_seconds / 60, 3)}
                for name, totals in self._cells.items()
            },
        }

    def _warn_if_blind(self) -> None:
        network = self._settings.network
        if getattr(self.agent.policy.encoder, "goal_only", False):
            _log.warning(
                "With no demos, agent.network.goal_only leaves the policy blind until an episode succeeds. "
                "Guide the first ones to the goal, or set it to false."
            )
        elif network.anchored and self._spec.arms and not network.residual:  # else nobody can guide it, or a base does
            _log.warning("With no demos, this agent has nothing to clone yet. Guide the first episodes to the goal.")

    def _train(self, rng: np.random.Generator) -> None:
        settings, phase = self._settings, phase_of(self._phases, self.updates)
        if not self.updates and self.replay.has_demos and not self._has_start:
            self.agent.calibrate(*(torch.tensor(each, device=self._device) for each in self.replay.demo_values()))
        # Without the critics, only the demo buffer's half of a batch would be used.
        size, share = (settings.batch_size, settings.demo_share) if phase.critics else (settings.batch_size // 2, 1.0)
        batch = self.replay.sample(size, share, rng, with_next=phase.critics)
        actors_turn = not phase.critics or self.updates % settings.actor_every == 0
        clone = settings.clone_weight > 0 and actors_turn and batch.demo_count > 0
        if phase.policy:
            step = Step(batch.demo_count, phase.critics, clone, phase.improve and actors_turn)
        else:
            step = CriticStep(batch.demo_count, critics=True, clone=False, improve=False)
        self._metrics |= self.trainer.update(batch, step, rng)

    def _as_weights(self, policy: nn.Module) -> Weights:
        if not _finite(arrays := to_arrays(policy.state_dict())):
            raise self._diverged()
        network = {**self._settings.network.model_dump(), FINGERPRINT: self._fingerprint}
        return Weights(self._spec, network, self.updates, arrays)

    @property
    def _wanted_rate(self) -> float:
        return self._settings.updates_per_step * self._spec.rate_hz

    @property
    def _phases(self) -> list[Phase]:
        replay = self.replay
        return plan_phases(
            self._settings, replay.has_demos, bool(replay.old_steps), self._has_start, self._has_new_critics
        )

    @property
    def _offline_updates(self) -> int:
        return sum(phase.updates for phase in self._phases if phase.offline)

    def _pending_at(self, rate: float) -> int:
        settings, replay = self._settings, self.replay
        has_data = (settings.demo_share and replay.demo_steps) or (settings.reinforce and replay.online_steps)
        if not (self._demos_complete and has_data):
            return 0
        due = self._offline_updates
        # As in WSRL, the first online batches are of the policy as it came, and not of a single episode.
        if replay.online_steps - replay.old_steps >= settings.warmup_steps:
            due += int(rate * sum(totals.robot_seconds for totals in self._cells.values()))
        return max(0, due - self.updates)

    def _remember(self, episode_id: str, episode: Episode) -> None:
        is_own = episode.info.purpose == "training" and not episode.info.old
        if is_own:
            self._drop_excerpts(episode.info.cell)
        self._add_to_replay(episode_id, episode)
        self.received.add(episode_id)
        if is_own:
            totals = self._cells[episode.info.cell]
            totals.episodes += 1
            totals.robot_seconds = max(totals.robot_seconds, episode.info.robot_seconds)

    def _take_excerpt(self, excerpt_id: str, excerpt: Episode) -> None:
        """It stands in for its steps until their episode comes, whose end labels them better."""
        info, totals = excerpt.info, self._cells[excerpt.info.cell]
        if info.robot_seconds <= totals.robot_seconds:  # its episode has overtaken it
            return
        if info.index not in totals.excerpts.values():  # any others are of an episode that was discarded
            self._drop_excerpts(info.cell)
        self._add_to_replay(excerpt_id, excerpt)
        totals.excerpts[excerpt_id], totals.robot_seconds = info.index, info.robot_seconds

    def _drop_excerpts(self, cell: str) -> None:
        excerpts = self._cells[cell].excerpts
        while excerpts:
            self.replay.remove(excerpts.popitem()[0])

    def _add_to_replay(self, episode_id: str, episode: Episode) -> None:
        self.replay.add(episode_id, episode)

    def _roll_back(self) -> None:
        """The updates that follow draw other batches than those that led here."""
        if self._rollbacks_in_a_row == _MAX_ROLLBACKS:
            raise self._diverged()
        _log.warning("The learner found a NaN at update %d, and goes back to update %d.", self.updates, self._intact[0])
        self.rollbacks, self._rollbacks_in_a_row = self.rollbacks + 1, self._rollbacks_in_a_row + 1
        self.trainer = Trainer(self.agent, self._device)  # a captured graph would keep the old optimiser's state
        self.trainer.restore(self._intact[1])
        self.updates, self._metrics = self._intact[0], {}

    def _diverged(self) -> RobotRLError:
        return RobotRLError(
            f"The learner diverged by update {self.updates}: its weights hold NaN or infinity. "
            "The last checkpoint is intact; resume with a lower agent.learning_rate."
        )


def _agent_class(settings: AgentSettings) -> type[Agent]:
    if settings.plugin:
        return find_class(settings.plugin, Agent, "agent")
    return Anchored if settings.method == "sac" and settings.network.anchored else _AGENTS[settings.method]


def _finite(arrays: dict[str, NDArray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())
