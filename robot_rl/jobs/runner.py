"""Carries out a job, through ROS nodes or in lockstep."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from statistics import fmean
from typing import Any

from robot_rl.acting.actor import Actor
from robot_rl.acting.policies.residual import ResidualPolicy
from robot_rl.acting.status import ActorStatus
from robot_rl.core import signals
from robot_rl.core.episode import Episode
from robot_rl.core.protocols import Policy
from robot_rl.data.episodes import EpisodeStore
from robot_rl.evaluation.camera_faults import CameraWatch
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.collecting import collect
from robot_rl.jobs.links import LearnerLink, LocalLink
from robot_rl.jobs.recording import record_demos
from robot_rl.jobs.trials import run_trials
from robot_rl.outside.env import GymEnv
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.runs.base_policy.process import open_base
from robot_rl.runs.locks import lock_folder
from robot_rl.runs.policies import find_policy, load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config

# Torch and MuJoCo take seconds to load, so they are imported only by the jobs that use them.


def run_job(job: Job, lock: int | None = None) -> dict[str, Any]:
    """Do the job over its config's transport, and return its result. `lock` is its folder's, if that is held."""
    if job.folder and lock is None:
        lock = lock_folder(job.folder, "writing episodes to")
        try:
            return run_job(job, lock)
        finally:
            os.close(lock)
    return Supervisor(job, lock=lock).wait() if job.config.transport == "ros" else _run_in_lockstep(job)


def prepare(job: Job) -> Callable[[Actor, LearnerLink | None], dict[str, Any]]:
    """Load what the job needs, and return the actor's part of it. It is the same over both transports."""
    config, folder, real_time = job.config, job.folder, job.config.transport == "ros"
    if job.kind == "train":
        from robot_rl.jobs.training import Training

        agent = config.agent
        base = open_base(agent.base, config, real_time, agent.steers) if agent.base.policy else None

        def train(actor: Actor, link: LearnerLink | None) -> dict[str, Any]:
            assert folder
            assert link
            if real_time and not config.robot.blank_cameras:  # in lockstep a warning does, and nothing is at risk
                _stop_when_blind(actor, config)
            return Training(config, RunFolder(folder), job.run_id, actor, link, base=base).run()

        return train
    count, store = config.episodes or 1, EpisodeStore(folder) if folder else None
    if job.kind == "record":
        assert store
        return lambda actor, link: record_demos(actor, store, count, config.seed, config.recovery.free_gb)
    if _collects(job):
        assert store
        # Random motions are for the twin alone, and only while no person drives it.
        wander = config.robot.kind == "twin" and config.teleop.kind == "simulated"
        return lambda actor, link: collect(actor, store, count, config, wander)
    if job.policies:
        policies, names = [load_policy(path, real_time, config) for path in job.policies], list(map(str, job.policies))
        trained_blind = all(find_policy(path).config["robot"].get("blank_cameras") for path in job.policies)
    else:
        policies = [ResidualPolicy(None, open_base(config.agent.base, config, real_time))]
        names, trained_blind = [str(config.agent.base.policy)], config.robot.blank_cameras

    def try_out(actor: Actor, link: LearnerLink | None) -> dict[str, Any]:
        if not trained_blind:
            _stop_when_blind(actor, config)
        return {"scores": score_policies(actor, policies, count, config.seed, store, names, config.recovery.free_gb)}

    return try_out


def _stop_when_blind(actor: Actor, config: Config) -> None:
    spec = config.spec
    if spec.outside:
        return
    sources = {view: spec.source_of(view) for view in spec.camera_names}
    rendered = [view for view in sources if config.robot.kind == "twin" and sources[view] not in config.camera.sources]
    fixed = [view for view in rendered if "wrist" not in sources[view]]
    actor.camera_fault = CameraWatch(spec.camera_names, may_stand_still=fixed).reason


def score_policies(
    actor: Actor,
    policies: Sequence[Policy],
    count: int,
    seed: int,
    store: EpisodeStore | None = None,
    names: Sequence[str] = (),
    free_gb: float = 0.0,
) -> list[dict[str, Any]]:
    """`run_trials`, with each policy's `mean_return` where the task has rewards of its own and no successes."""
    returns: defaultdict[int, list[float]] = defaultdict(list)

    def note(policy: Policy | None, episode: Episode) -> None:
        if episode.info.total_reward is not None and episode.info.ending != "interrupted":
            returns[id(policy)].append(episode.info.total_reward)

    actor.on_episode = note
    scores = run_trials(actor, policies, count, seed, store, names=names, free_gb=free_gb)
    for policy, score in zip(policies, scores, strict=True):
        if returns[id(policy)]:
            score["mean_return"] = round(fmean(returns[id(policy)]), 3)
    return scores


@contextmanager
def lockstep_actor(
    config: Config, quit_requested: Callable[[], bool] = lambda: False, demonstrate: bool = False, trains: bool = False
) -> Iterator[Actor]:
    """An actor on simulated time, in this process. With `demonstrate` the scripted operator does the whole task."""
    task, status = config.task, ActorStatus()
    if task.gym:
        scales_itself = config.agent.network.anchored and config.demo_episodes != 0
        with closing(GymEnv(task.gym, task.rate_hz, task.max_steps, demonstrate, not scales_itself)) as env:
            actor = Actor(env, status, task.name, attended=False, patience=config.robot.patience)
            actor.demos_need_push, actor.quit_requested = False, quit_requested
            yield actor
        return
    from robot_rl.jobs.curriculum import CurriculumRobot
    from robot_rl.jobs.lockstep import LockstepRobot

    robot: LockstepRobot
    if trains and config.agent.curriculum:
        robot = CurriculumRobot(config, status, lambda: actor.progress.history)
    else:
        robot = LockstepRobot(config, status, demonstrate)
    with closing(robot):
        actor = build_actor(config, robot, status, quit_requested)
        yield actor


def _collects(job: Job) -> bool:
    """Trials without a policy or a base are the operator's, and gather frames for a classifier."""
    return job.kind == "trials" and not (job.policies or job.config.agent.base.policy)


def _run_in_lockstep(job: Job) -> dict[str, Any]:
    config = job.config
    if _collects(job):  # most are plain demonstrations, so that there are successes however hard the task
        assert job.folder
        with lockstep_actor(config, signals.stop_requested, demonstrate=True) as actor:
            collect(actor, EpisodeStore(job.folder), math.ceil(0.75 * (config.episodes or 1)), config, wander=False)
    with lockstep_actor(config, signals.stop_requested, job.kind == "record", job.kind == "train") as actor:
        if job.kind != "train":
            return prepare(job)(actor, None)
        from robot_rl.jobs.learners import build_learner

        assert job.folder
        learner = build_learner(config, RunFolder(job.folder).learner)
        try:
            return prepare(job)(actor, LocalLink(learner)) | {"updates": learner.updates}
        finally:
            learner.save()
