"""The actor's side of training: run episodes, store them, send them, and take new weights."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from robot_rl.acting.actor import Actor
from robot_rl.acting.policies.base_player import BasePlayer
from robot_rl.acting.policies.steering import improved
from robot_rl.acting.rewards.relabel import as_failure
from robot_rl.core.episode import Episode, EpisodeInfo
from robot_rl.core.errors import DataError
from robot_rl.core.seeds import start_seed
from robot_rl.core.signals import Quit
from robot_rl.data import container
from robot_rl.data.episodes import DISCARD, FALSE_SUCCESS, StoredEpisode
from robot_rl.data.link import transfer
from robot_rl.data.weights import Weights
from robot_rl.evaluation import evidence, tally
from robot_rl.evaluation.metrics import MetricsLog
from robot_rl.evaluation.symptoms import Symptoms
from robot_rl.jobs.disk import Disk
from robot_rl.jobs.links import LearnerLink
from robot_rl.jobs.selection import PolicySelection
from robot_rl.learning.agents.rl100.schedule import Schedule
from robot_rl.learning.policy import TorchPolicy
from robot_rl.processes.terminal import ProgressLine
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config

_WARNING_SECONDS = 60.0
_SILENT = "The learner is silent. Episodes are kept, and will be sent when it answers."
_log = logging.getLogger(__name__)


class Training:
    """One start or resume of a run. `enough` is asked before each episode, after any snapshot, and may end the run."""

    def __init__(
        self,
        config: Config,
        run: RunFolder,
        run_id: str,
        actor: Actor,
        link: LearnerLink,
        enough: Callable[[], bool] | None = None,
        base: BasePlayer | None = None,
    ) -> None:
        self._base, self._schedule = base, Schedule(config.agent) if config.agent.method == "rl100" else None
        self._config, self._run, self._actor, self._link, self._enough = config, run, actor, link, enough
        self._review = actor.requests.review
        self._disk = Disk(actor, run.path, config.recovery.free_gb)
        self._copy_false_successes()  # a crash may have come between a mark and its copy
        self._copies_due = False
        self._marks = self._marks_size()
        self._kept = {stored.id: stored.info for stored in run.episodes.episodes()}
        self._show_kept()
        earlier = run.attempts()
        self._index = max((info.index + 1 for info in earlier), default=0)
        actor.robot_seconds = max((info.robot_seconds for info in earlier), default=0.0)
        actor.deadline = 60 * (config.stop.robot_minutes or config.stop.give_up_minutes)
        actor.on_tick = self._tick
        if config.agent.learns_from_excerpts:
            actor.on_excerpt = link.offer
        self._policy: TorchPolicy | None = None
        self._selection = PolicySelection(config, _saved_policy(run))
        self._handed_over: Weights | None = None
        # A stop between an episode and the weights that follow it leaves their snapshot still to take.
        ends = sorted([0.0, *(info.robot_seconds for info in earlier)])
        self._snapshots = (
            ends[-1 if self._snapshot_path.exists() else -2] // config.log.snapshot_seconds if earlier else -1
        )
        self._warned_at = -math.inf
        self._symptoms = Symptoms(config.spec, config.agent.value_bounds)
        self._progress = ProgressLine(self._progress_text)
        self._metrics = MetricsLog(run.path, run_id, config.model_dump(mode="json"), config.log.wandb)

    def run(self) -> dict[str, Any]:
        """Train until a stop rule or a signal ends it. The policy is saved however it ends."""
        actor, seed = self._actor, self._config.seed
        try:
            self._send_stored()
            # Whoever watches the snapshots needs the last one too, which a stop may have prevented.
            if (stopped_by := self._stop_rule()) and self._run.policy.exists() and not self._enough:
                _log.info("This run is complete (%s). To train on, give a larger stop.robot_minutes.", stopped_by)
                return {"stopped_by": stopped_by} | self._evidence(_saved_policy(self._run))
            self._link.catch_up(self._learner_tick)
            actor.wait("starting", "Waiting for the learner's first weights.", lambda: bool(self._link.weights()))
            while not (stopped_by := self._stop_rule()):
                self._disk.wait_for_room()
                self._wait_for_learner()
                start = start_seed("training", seed, self._index)
                newest = self._take_weights()
                if self._enough and self._enough():
                    return {"stopped_by": "enough"}
                if self._schedule and newest.version >= self._schedule.updates:
                    stopped_by = "finished"
                    break
                weights, explores = self._selection.choose(self._infos, self._index, newest)
                policy = self._load(weights)
                policy.explore(start if explores else None)
                driver = improved(policy, self._base, self._config.agent.base.hard_part) if self._base else policy
                episode = actor.run_episode(driver, "training", self._index, start)
                self._index += 1
                self._settle_marks()
                if episode:
                    self._review.offer(self._keep(episode), episode.info.success)
                elif actor.requests.verdict:  # else it never began, and the last one can still be discarded
                    self._review.close()
                self._follow_marks()
                self._selection.note(self._infos, weights)
                self._link.catch_up(self._learner_tick)
            self._take_weights()
            if self._enough and not self._snapshot_path.exists():  # a budget can end between two snapshots
                self._save(snapshot=True)
        except Quit:
            stopped_by = "signal"
        finally:
            self._settle_marks()
            self._save(snapshot=False)
            self._progress.finish()
            self._metrics.close()
        return {"stopped_by": stopped_by} | self._evidence(self._handed_over)

    @property
    def _infos(self) -> list[EpisodeInfo]:
        return sorted(self._kept.values(), key=lambda info: info.index)

    def _evidence(self, handed_over: Weights | None) -> dict[str, Any]:
        if not handed_over:
            return {}
        behind = bool((self._link.status() or {}).get("behind"))
        summary = self._selection.summary(self._infos, handed_over, behind)
        if warning := summary.get("policy", {}).get("warning"):
            _log.warning("%s", warning)
        return summary

    def _send_stored(self) -> None:
        """The link drops what the learner already has."""
        demos = self._run.demos.episodes() + self._run.prior.episodes()
        for stored in demos + self._run.episodes.episodes():
            self._link.send(stored.id, stored.path.read_bytes)
        stores = (self._run.demos, self._run.prior, self._run.episodes)
        for episode_id in sorted(set().union(*(store.discarded() for store in stores))):
            self._link.send(*transfer.note(discard=episode_id))
        self._link.send(*transfer.note(demos=len(demos)))

    def _stop_rule(self) -> str | None:
        stop = self._config.stop
        if self._selection.is_reliable(self._infos):
            return "reliable"
        if self._actor.robot_seconds >= self._actor.deadline:
            return "budget" if stop.robot_minutes else "gave_up"
        return None

    def _wait_for_learner(self) -> None:
        """The arm's time and a person's are wasted on episodes that nothing learns from."""
        link = self._link
        if link.silence() > self._config.recovery.learner_seconds:
            message = f"Paused: the learner has been silent for {link.silence():.0f} s. All episodes are kept."
            self._actor.hold_until(message, lambda: link.status() is not None)
        self._actor.hold_until(
            "Paused: the learner's disk is full. Free some space there.",
            lambda: not (link.status() or {}).get("disk_full"),
        )
        if self._schedule:
            due = self._schedule.due(len(self._kept))
            link.catch_up(self._learner_tick)
            message = "Paused: the learner works through the pipeline's next stages."
            self._actor.hold_until(message, lambda: getattr(link.weights(), "version", 0) >= due)

    def _take_weights(self) -> Weights:
        """The learner's newest. What the run would now hand over is saved, if a snapshot is due."""
        newest = self._link.weights()
        assert newest is not None  # waited for at the start
        self._handed_over = self._selection.handed_over(self._infos, newest)
        due = self._actor.robot_seconds // self._config.log.snapshot_seconds
        if due > self._snapshots:
            self._snapshots = due
            self._save(snapshot=True)
        return newest

    def _load(self, weights: Weights) -> TorchPolicy:
        """Weights change only between episodes, so that each has one policy behind it."""
        if self._policy is None or self._policy.weights.network != weights.network:
            self._policy = TorchPolicy(weights)
        self._policy.load(weights)
        return self._policy

    def _save(self, snapshot: bool) -> None:
        if not (weights := self._handed_over):
            return
        blob = weights.pack(config=self._config.model_dump(mode="json"), robot_seconds=self._actor.robot_seconds)
        for path in [self._run.policy, self._snapshot_path] if snapshot else [self._run.policy]:
            self._disk.write(partial(container.write_atomically, path, blob))

    @property
    def _snapshot_path(self) -> Path:
        return self._run.snapshot_path(self._actor.robot_seconds)

    def _keep(self, episode: Episode) -> str:
        stored, info = self._disk.write(lambda: self._run.episodes.add(episode)), episode.info
        self._kept[stored.id] = info
        self._link.send(stored.id, stored.path.read_bytes)
        learner = self._link.status()
        self._metrics.write(
            {
                "robot_minutes": info.robot_seconds / 60,
                "episode/index": info.index,
                "episode/success": int(info.success),
                "episode/steps": info.steps,
                "episode/takeover_steps": info.takeover_steps,
                "episode/peak_force": info.peak_force,
                **tally.rates(list(self._kept.values())),
                **{f"learner/{key}": learner[key] for key in ("updates", "owed", "updates_per_second") if learner},
                **{f"learner/{key}": value for key, value in (learner["metrics"] if learner else {}).items()},
            }
        )
        for warning in self._symptoms.observe(episode, learner):
            _log.warning("%s", warning)
        warnings = list(self._symptoms.active.values())
        if learner is None:
            warnings.append(_SILENT)
        elif learner["rollbacks"]:
            warnings.append(f"The learner met a NaN, and went back to a checkpoint ({learner['rollbacks']} so far).")
        self._actor.progress.warnings = warnings
        if learner is None and time.monotonic() - self._warned_at > _WARNING_SECONDS:
            self._warned_at = time.monotonic()
            _log.warning(_SILENT)
        return stored.id

    def _apply_marks(self) -> None:
        self._copies_due |= bool(self._review.false_successes)
        for ids, mark in ((self._review.false_successes, FALSE_SUCCESS), (self._review.discards, DISCARD)):
            while ids:
                self._run.episodes.mark(ids[-1], mark)
                episode_id = ids.pop()
                self._kept.pop(episode_id, None)
                self._link.send(*transfer.note(discard=episode_id))
                self._show_kept()

    def _follow_marks(self) -> None:
        """Take up what the episode browser has discarded or relabelled in the run's folder."""
        if (marks := self._marks_size()) != self._marks:
            self._marks = marks
            self._kept = {stored.id: stored.info for stored in self._run.episodes.episodes()}
            self._send_stored()
            if self._review.episode not in self._kept:
                self._review.close()
        self._show_kept()

    def _marks_size(self) -> int:
        return self._run.demos.marks_size() + self._run.episodes.marks_size()

    def _show_kept(self) -> None:
        self._actor.progress.history = list(self._kept.values())

    def _settle_marks(self) -> None:
        """Only between episodes, since a copy takes too long for a control step."""
        self._disk.write(self._apply_marks)
        due, self._copies_due = self._copies_due, False
        for original, copy in self._disk.write(self._copy_false_successes).items() if due else ():
            self._kept[copy.id] = copy.info
            self._link.send(copy.id, copy.path.read_bytes)
            if self._review.episode == original:
                self._review.offer(copy.id)

    def _copy_false_successes(self) -> dict[str, StoredEpisode]:
        """Store each as a failure, unless that is done. Returns the new copies, by the ids of their originals."""
        store = self._run.episodes
        marked = store.false_successes()
        failed = {each.info.index for each in store.episodes(True) if not each.info.success} if marked else set()
        due = [stored for stored in marked if stored.info.index not in failed]
        return {stored.id: store.add(as_failure(stored.load_with_videos(required=False))) for stored in due}

    def _tick(self) -> None:
        with suppress(OSError):  # `_settle_marks` tries again, and can wait
            self._apply_marks()
        self._progress.refresh()

    def _learner_tick(self) -> None:
        self._progress.refresh()
        self._actor.check_quit()

    def _progress_text(self) -> str:
        infos, learner = self._infos, self._link.status()
        rates = {name: f"{rate:.0%}" for name, rate in tally.rates(infos).items()}
        if learner is None:
            state = "no learner yet" if self._policy is None else "learner silent"
        elif "stage" in learner:
            state = f"{learner['stage']}, {learner['owed']} to go" if learner["owed"] else "collecting"
        elif not learner["ready"]:
            state = f"on demos, {learner['owed']} to go" if learner["owed"] else "loading episodes"
        else:
            state = f"{evidence.tested_streak(infos)} alone in a row" + (
                ", learner behind" if learner["behind"] else ""
            )
        return (
            f"{self._actor.robot_seconds / 60:.1f} robot-min | success {rates.get('success_rate', '-')} | "
            f"takeover {rates.get('takeover_rate', '-')} | "
            f"{learner['updates_per_second'] if learner else 0:.0f} updates/s | {state}"
        )


def _saved_policy(run: RunFolder) -> Weights | None:
    """A damaged one is no reason not to resume: the learner's checkpoint replaces it."""
    try:
        return Weights.read(run.policy)[0] if run.policy.exists() else None
    except DataError as error:
        _log.warning("%s", error)
        return None
