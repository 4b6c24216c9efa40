"""What a training run ends with: its measures, a score, a learning curve and a video."""

from contextlib import closing
from typing import Any

from robot_rl.acting.status import ActorStatus
from robot_rl.core import signals
from robot_rl.data.weights import Weights
from robot_rl.evaluation import tally
from robot_rl.evaluation.curve import draw_curve
from robot_rl.evaluation.timing import command_timing
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.rewards import with_ground_truth
from robot_rl.jobs.runner import lockstep_actor, score_policies
from robot_rl.jobs.trials import run_trials
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.config import Config

_VIDEO_TRIALS = 5


def report(run: RunFolder, config: Config) -> dict[str, Any]:
    """Measure the run from its files. Only a simulation is scored unasked, and not after a signal."""
    stored = run.episodes.episodes()
    infos = [each.info for each in stored]
    spent = run.attempts()
    summary = {
        "robot_minutes": round(max((info.robot_seconds for info in spent), default=0) / 60, 3),
        **tally.human_time(spent),
        "episodes": len(infos),
        "demos": len(run.demos.episodes()),
    }
    if old := run.prior.episodes():
        summary["old_episodes"] = len(old)
    if config.agent.method == "rl100":
        verdicts = [Weights.read(path)[1].get("accepted") for path in run.learner.glob("policies/gate-*")]
        summary["gate"] = {"accepted": verdicts.count(True), "rejected": verdicts.count(False)}
    if infos:
        draw_curve(infos, f"{config.task.name}, seed {config.seed}", run.path / "learning_curve.png")
        summary["learning_curve"] = str(run.path / "learning_curve.png")
    if config.transport == "ros":
        summary["timing"] = command_timing(each.load() for each in stored)
    config = with_ground_truth(config)
    if config.runs_in_lockstep and config.eval_episodes and run.policy.exists() and not signals.stop_requested():
        summary |= _score(run, config) if config.task.gym else _score_with_video(run, config)
    return summary


def _score(run: RunFolder, config: Config) -> dict[str, Any]:
    with lockstep_actor(config.in_lockstep("none"), signals.stop_requested) as actor:
        return {"eval": score_policies(actor, [load_policy(run.policy)], config.eval_episodes, config.seed)[0]}


def _score_with_video(run: RunFolder, config: Config) -> dict[str, Any]:
    from robot_rl.evaluation.video import TwinVideo
    from robot_rl.jobs.lockstep import LockstepRobot

    alone = config.in_lockstep("none")
    status, path = ActorStatus(), run.path / "video.mp4"
    with (
        closing(LockstepRobot(alone, status)) as robot,
        closing(TwinVideo(path, robot.twin, robot.cameras, config.task.rate_hz)) as video,
    ):
        (score,) = run_trials(
            build_actor(alone, robot, status, signals.stop_requested),
            [load_policy(run.policy)],
            config.eval_episodes,
            config.seed,
            on_step=lambda index: video.add_frame() if index < _VIDEO_TRIALS else None,
        )
    return {"eval": score, "video": str(path)}
