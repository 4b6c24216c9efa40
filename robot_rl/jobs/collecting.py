"""Collects labelled frames for a classifier: episodes that go on for a while after their success."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_rl.acting.actor import Actor
from robot_rl.acting.rewards.relabel import readings
from robot_rl.acting.rewards.settings import MAX_FRAMES, RewardSettings
from robot_rl.core.episode import LABELS, Episode
from robot_rl.core.protocols import Reward
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.core.spec import Spec
from robot_rl.core.state import Observation
from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.success_labels import UNKNOWN, UNSURE_SECONDS
from robot_rl.evaluation.symptoms import Symptoms
from robot_rl.jobs.disk import Disk
from robot_rl.jobs.rewards import build_reward
from robot_rl.processes.terminal import ProgressLine
from robot_rl.settings.config import Config

_AFTER_SECONDS = 1.5
_FIRST_START = 1_000_000  # beyond those of any demo
_log = logging.getLogger(__name__)


def for_collecting(config: Config) -> Config:
    """The config whose episodes end only once success has lasted."""
    frames = _frames_after(config)

    def lasting(reward: RewardSettings) -> RewardSettings:
        last = reward.parts[-1] if reward.kind == "stages" and reward.parts else reward
        return last if last.kind == "button" else last.model_copy(update={"frames": frames})

    backward = config.reward.backward and lasting(config.reward.backward)
    return config.model_copy(update={"reward": lasting(config.reward).model_copy(update={"backward": backward})})


def collect(actor: Actor, store: EpisodeStore, count: int, config: Config, wander: bool) -> dict[str, Any]:
    """Run episodes until `store` holds `count`. To `wander` is to move at random until the operator takes over."""
    review, kept = actor.requests.review, {stored.id for stored in store.episodes()}
    index = max((stored.info.index + 1 for stored in store.episodes(with_discarded=True)), default=0)
    rewards = [build_reward(config, backward) for backward in config.task.directions]
    progress = ProgressLine(lambda: f"collected {len(kept)} of {count} episodes")
    button = _Button(actor, _frames_after(config))

    symptoms, disk = Symptoms(config.spec, None), Disk(actor, store.folder, config.recovery.free_gb)

    def tick() -> None:
        button.tick()
        while review.discards:
            store.discard(review.discards[-1])
            kept.remove(review.discards.pop())
        progress.refresh()

    actor.on_tick, actor.asks_verdict = tick, False
    with suppress(Quit):
        while len(kept) < count:
            disk.wait_for_room()
            seed, button.frames = start_seed("demo", config.seed, _FIRST_START + index), 0
            episode = actor.run_episode(_RandomWalk(config.spec, seed) if wander else None, "trial", index, seed)
            index += 1
            if episode:
                for warning in symptoms.observe_cameras(episode):
                    _log.warning("%s", warning)
                labels = _labels(episode, rewards[episode.backward], button.frames)
                stored = disk.write(partial(store.add, replace(episode, extras={**episode.extras, LABELS: labels})))
                kept.add(stored.id)
                review.offer(stored.id)
            elif actor.requests.verdict:
                review.close()
    tick()
    progress.finish()
    return {"episodes": len(kept)}


def _frames_after(config: Config) -> int:
    return min(max(round(_AFTER_SECONDS * config.task.rate_hz), 2), MAX_FRAMES)


def _labels(episode: Episode, reward: Reward, pressed_frames: int) -> NDArray[np.int8]:
    labels = np.array([reward.met(reading) for reading in readings(episode)], np.int8)
    if pressed_frames:
        labels[-pressed_frames - round(UNSURE_SECONDS * episode.info.spec.rate_hz) :] = UNKNOWN
        labels[-pressed_frames:] = 1
    if episode.info.ending == "failure":  # the operator takes it back
        labels[labels == 1] = UNKNOWN
    return labels


class _Button:
    """Holds the operator's `success` back, and counts the `frames` since it."""

    def __init__(self, actor: Actor, wanted: int) -> None:
        self._actor, self._wanted, self.frames = actor, wanted, 0

    def tick(self) -> None:
        requests = self._actor.requests
        if self._actor.status.phase != "acting" or not (self.frames or requests.verdict == "success"):
            return
        if not self.frames:
            _log.info("The next %g s count as success. Move a little, and keep it one.", _AFTER_SECONDS)
        self.frames += 1
        if requests.verdict == "success" and self.frames < self._wanted:
            requests.forget_verdict()
        elif requests.verdict is None and self.frames >= self._wanted:
            requests.request("success")


class _RandomWalk:
    """A policy that pushes one way for up to a second, then another, and so finds the near misses of a poor one."""

    version = None

    def __init__(self, spec: Spec, seed: int) -> None:
        self._spec, self._rng, self._steps_left = spec, np.random.default_rng([seed, 4]), 0
        self._action = np.zeros(spec.action_size, np.float32)

    def act(self, observation: Observation) -> NDArray[np.float32]:
        if not self._steps_left:
            self._steps_left = int(self._rng.integers(1, max(2, round(self._spec.rate_hz)) + 1))
            self._action = self._rng.normal(0, self._rng.uniform(0.1, 0.6), self._spec.action_size).astype(np.float32)
        self._steps_left -= 1
        return self._action.clip(-1, 1)
