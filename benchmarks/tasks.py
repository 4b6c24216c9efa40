"""The goal agent on each of the twin's tasks, and the controls that show each task to be hard."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
from commands import ROOT, RUNS, robot_rl
from operators import driving_style

from robot_rl.acting.env import RobotEnv
from robot_rl.acting.status import ActorStatus
from robot_rl.core.errors import RobotError
from robot_rl.core.seeds import start_seed
from robot_rl.jobs.build import build_actor, build_env
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config

TASKS = ("pcb_insert", "usb_insert", "cable_route", "relocate", "handover", "flip")
YARDSTICKS = ("push", "buttons", "obstacle", "lab_peg", "lab_usb")
RUNS_BY_NAME = {
    **{task: [f"task={task}"] for task in TASKS},
    "usb_insert": ["task=usb_insert", "demo_episodes=30"],
    "relocate": ["task=relocate", "demo_episodes=30"],
    "handover": ["task=handover", "demo_episodes=30"],
    "handover_long_returns": ["task=handover", "demo_episodes=30", "agent.n_step=15"],
    "peg_ur5e": ["robot.arm=ur5e"],
    "peg_rough": ["robot=twin_rough"],
}
LOCKSTEP = ["transport=local", "eval_episodes=0", "agent.threads=1"]
FRESH_STARTS = "task.reset.scene=true"  # also for a task that trains without
CHECKS = (2.5, 5, 7.5, 10, 12.5, 15, 17.5, 20, 25, 30)  # robot-minutes
RECENT, RECENT_SHARE = 20, 0.4
CHECK_SEED, CHECK_TRIALS, CHECK_FAILURES = 199, 30, 1


def learn(name: str, seed: int, stages: Sequence[float] = CHECKS) -> dict[str, Any]:
    """Train until a check on tuning starts is passed, then score once on test starts. It resumes where it was cut."""
    folder, checks = RUNS / f"task_{name}-{seed}", {}
    for minutes in stages:
        result = robot_rl(
            "train",
            "agent=goal",
            *RUNS_BY_NAME[name],
            *LOCKSTEP,
            f"stop.robot_minutes={minutes}",
            f"seed={seed}",
            f"run_dir={folder}",
        )
        infos = [stored.info for stored in RunFolder(ROOT / folder).episodes.episodes()]
        alone = np.mean([info.success and not info.takeover_steps for info in infos[-RECENT:]])
        # A policy that the operator still helps most of the time is not worth a check.
        if result["robot_minutes"] < minutes + 1 and alone >= RECENT_SHARE and minutes < CHECKS[-1]:
            checks[minutes] = score(folder, CHECK_SEED, CHECK_TRIALS)["successes"]
            if checks[minutes] >= CHECK_TRIALS - CHECK_FAILURES:
                break
    curve = [[round(info.robot_seconds), info.steps, info.takeover_steps, int(info.success)] for info in infos]
    return {**result, "checks": checks, "eval": score(folder, seed, 100), "curve": curve}


def relocate_for_an_hour(seed: int) -> dict[str, Any]:
    """The policy of `task_relocate` alone, with no operator, on a scene that is laid out only once."""
    config = load_config(["task=relocate", "agent=goal"]).in_lockstep("none")
    assert not config.task.reset.scene
    policy, outcomes = load_policy(RunFolder(ROOT / RUNS / f"task_relocate-{seed}").policy), ""
    with closing(LockstepRobot(config, status := ActorStatus())) as robot:
        actor = build_actor(config, robot, status)
        while actor.robot_seconds < 3600:
            episode = actor.run_episode(policy, "trial", len(outcomes), start_seed("trial", seed, len(outcomes)))
            outcomes += str(int(bool(episode and episode.info.success)))
    return {
        "robot_minutes": round(actor.robot_seconds / 60, 1),
        "episodes": len(outcomes),
        "successes": outcomes.count("1"),
        "most_failures_in_a_row": max(map(len, outcomes.split("1"))),
        "outcomes": outcomes,
    }


def open_loop(task: str, seed: int, trials: int = 100) -> dict[str, Any]:
    """The operator's first 20 successes, replayed in turn from trial starts, with a second to spare."""
    config, status = load_config([f"task={task}", "camera.names=[]", "agent.nudge=0", FRESH_STARTS]), ActorStatus()
    demos, attempts, successes = [], 0, 0
    with closing(LockstepRobot(config, status, demonstrate=True)) as robot:
        actor = build_actor(config, robot, status)
        while len(demos) < 20 and attempts < 100:
            attempt = actor.run_episode(None, "demo", attempts, start_seed("demo", seed, attempts))
            demos += [attempt] if attempt and attempt.info.success else []
            attempts += 1
    with closing(LockstepRobot(config.in_lockstep("none"), status)) as robot:
        env = build_env(config, robot)
        for index in range(trials):
            actions = demos[index % len(demos)].actions
            successes += _replay(env, actions, start_seed("trial", seed, index))
    return {
        "operator_attempts": attempts,
        "operator_successes": len(demos),
        "operator_cycle_seconds": round(float(np.mean([demo.seconds for demo in demos])), 2),
        "operator_collisions": sum(bool(demo.info.collided) for demo in demos),
        "operator_style": driving_style(demos),
        "replay_trials": trials,
        "replay_successes": successes,
    }


def _replay(env: RobotEnv, actions: np.ndarray, start: int) -> bool:
    try:
        env.reset(options={"start_seed": start})
        for action in np.pad(actions, ((0, 10), (0, 0))):
            *_, ended, _, info = env.step(action)
            if ended:
                return bool(info["success"])
    except RobotError:
        env.robot.recover()
    return False


def score(folder: object, seed: int, trials: int) -> dict[str, Any]:
    result = robot_rl("eval", f"policy={folder}", f"seed={seed}", f"episodes={trials}", FRESH_STARTS)
    return {key: result[key] for key in ("successes", "episodes", "cycle_seconds", "peak_force")}
