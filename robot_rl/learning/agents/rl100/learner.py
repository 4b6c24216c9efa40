"""The learner of `agent=rl100`, which works through a schedule in place of keeping pace with the robot."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from robot_rl.core.episode import Episode
from robot_rl.core.spec import STATE, Spec
from robot_rl.data import container
from robot_rl.data.episodes import StoredEpisode
from robot_rl.data.weights import Weights
from robot_rl.learning.agents.rl100 import encoded
from robot_rl.learning.agents.rl100.agent import Rl100, StageStep
from robot_rl.learning.agents.rl100.schedule import Schedule, Stage
from robot_rl.learning.agents.sac import to_arrays
from robot_rl.learning.learner import Learner
from robot_rl.learning.settings import AgentSettings

POLICIES = "policies"
"""The folder, in the learner's, of the sampler and of each policy that came before the gate."""
_GATE_STARTS = 500
_LAST_RATE_SHARE = 0.02
_log = logging.getLogger(__name__)


class PipelineLearner(Learner):
    """All its progress is in the count of updates and in the checkpoint, so it resumes within any stage."""

    agent: Rl100

    def __init__(
        self,
        spec: Spec,
        settings: AgentSettings,
        seed: int,
        folder: Path,
        needs_demos: bool = False,
        force_limit: float | None = None,
    ) -> None:
        self._schedule, self._folder = Schedule(settings), folder / POLICIES
        self._own: set[str] = set()
        super().__init__(spec, settings, seed, folder, needs_demos, force_limit)
        self._prepared: tuple[Stage, int] | None = None
        self._unread: list[StoredEpisode] = []
        self._parts: list[encoded.Columns] = []
        self._table = encoded.Table([])

    def update(self) -> None:
        """A stage's first calls each encode one episode in place of an update, so that the node keeps answering."""
        stage = self._schedule.stage_of(self.updates)
        if self._prepared != (stage, self.rollbacks):
            self._prepare(stage)
        if not self._unread:
            super().update()
            return
        episode = self._unread.pop(0).load()
        if stage.kind == "online":
            self._parts.append(encoded.decisions(episode, self._encode(episode), self._value, self._settings))
        else:
            self._parts.append(encoded.transitions(episode, self._encode(episode), self._settings))
        if not self._unread:
            self._table, self._parts = encoded.Table(self._parts), []

    def weights(self) -> Weights:
        """The accepted sampler, until its student is finished."""
        if self.updates < self._schedule.updates:
            return self._as_weights(self.agent.reference)
        return self._with_actor(self.agent.student, denoising_steps=1)

    def status(self) -> dict[str, Any]:
        return super().status() | {"behind": False, "stage": self._schedule.stage_of(self.updates).kind}

    def _pending_at(self, rate: float) -> int:
        if not (self._demos_complete and self.replay.online_steps):
            return 0
        return max(0, self._schedule.due(len(self._own & self.replay.episode_ids)) - self.updates)

    def _remember(self, episode_id: str, episode: Episode) -> None:
        super()._remember(episode_id, episode)
        if episode.info.purpose == "training" and not episode.info.old:
            self._own.add(episode_id)

    def _prepare(self, stage: Stage) -> None:
        self._prepared, self._parts, self._table = (stage, self.rollbacks), [], encoded.Table([])
        self._unread = [] if stage.kind == "clone" else self._store.episodes()
        if stage.kind == "online":
            own = sorted((each for each in self._unread if each.id in self._own), key=lambda each: each.info.index)
            self._unread = own[stage.episodes - self._settings.rl100.online_episodes : stage.episodes]
        _log.info("Stage '%s': updates %d to %d of %d.", stage.kind, self.updates, stage.end, self._schedule.updates)

    def _train(self, rng: np.random.Generator) -> None:
        settings, stage = self._settings, self._schedule.stage_of(self.updates)
        done, size = self.updates - stage.first, settings.batch_size
        if not done:
            self._begin(stage)
        self.trainer.set_rate(self._rate(stage, done))
        step = StageStep(size, critics=False, clone=True, improve=False, kind=stage.kind)
        if stage.kind == "clone":
            self._metrics = self.trainer.update(self.replay.sample(size, 0.0, rng, with_next=False), step, rng)
        elif len(self._table):  # else the operator drove all of this round
            self._metrics = self.trainer.update(self._table.sample(2 * size, rng), step, rng)
        if stage.kind == "offline" and (done + 1) % settings.rl100.policy_updates == 0:
            self._gate(stage)
        if self.updates + 1 == stage.end:
            self._end(stage)

    def _rate(self, stage: Stage, done: int) -> float:
        if stage.kind in ("offline", "online"):
            return self._settings.rl100.policy_rate
        # Cloning is smoothed by the running average. The student has none, so its steps shrink instead.
        left = 1 - done / (stage.end - stage.first) if stage.kind == "distil" else 1
        return self._settings.learning_rate * max(left, _LAST_RATE_SHARE)

    def _begin(self, stage: Stage) -> None:
        agent = self.agent
        self.trainer.forget()  # each stage's gradients have another size
        if stage.kind == "offline":
            agent.best_score.fill_(self._estimate(agent.reference.actor, stage))
            self._keep(f"gate-{self.updates:09d}", agent.reference.actor, score=float(agent.best_score))
        elif stage.kind == "distil":
            agent.student.load_state_dict(agent.reference.actor.state_dict())
            self._keep("sampler", agent.reference.actor)

    def _end(self, stage: Stage) -> None:
        agent = self.agent
        winner = {"clone": agent.averaged_policy, "online": agent.policy}.get(stage.kind, agent.reference)
        for policy in (agent.policy, agent.averaged_policy, agent.reference):
            policy.load_state_dict(winner.state_dict())

    def _gate(self, stage: Stage) -> None:
        """A rejected candidate trains on, still clipped around the accepted policy."""
        agent = self.agent
        score, best = self._estimate(agent.policy.actor, stage), float(agent.best_score)
        accepted = score > best + self._settings.rl100.margin * abs(best)
        self._keep(f"gate-{self.updates + 1:09d}", agent.policy.actor, score=score, accepted=accepted)
        _log.info("The gate %s a policy: %.4f against %.4f.", "accepts" if accepted else "rejects", score, best)
        if accepted:
            agent.best_score.fill_(score)
            agent.reference.load_state_dict(agent.policy.state_dict())

    def _estimate(self, actor: nn.Module, stage: Stage) -> float:
        """All of a stage's candidates start from the same states."""
        starts = self._table.sample(_GATE_STARTS, np.random.default_rng([self._seed, stage.first])).features
        return self.agent.estimate(actor, torch.as_tensor(starts, device=self._device))

    def _keep(self, name: str, actor: nn.Module, **context: Any) -> None:
        container.write_atomically(self._folder / f"{name}.safetensors", self._with_actor(actor).pack(**context))

    def _with_actor(self, actor: nn.Module, **network: int) -> Weights:
        weights = self._as_weights(self.agent.reference)
        arrays = weights.arrays | to_arrays(actor.state_dict(prefix="actor."))
        return Weights(weights.spec, weights.network | network, weights.version, arrays)

    @torch.no_grad()
    def _encode(self, episode: Episode) -> NDArray:
        views = np.array([episode.observations[name] for name in self._spec.camera_names], np.uint8)
        images, state = (torch.tensor(each, device=self._device) for each in (views, episode.observations[STATE]))
        if self._backbone:
            images = torch.stack([self._backbone(view) for view in images])
        return self.agent.reference.encoder(images, state).cpu().numpy()

    @torch.no_grad()
    def _value(self, features: NDArray) -> NDArray:
        return self.agent.value(torch.as_tensor(features, device=self._device))[:, 0].cpu().numpy()
