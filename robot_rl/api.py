"""Builds a `RobotEnv` for a user's own program."""

from contextlib import ExitStack, closing
from functools import partial

from gymnasium.envs.registration import EnvSpec

from robot_rl.acting.env import RobotEnv
from robot_rl.acting.status import ActorStatus
from robot_rl.core.protocols import Robot
from robot_rl.jobs.build import build_env
from robot_rl.processes.discovery import check_ros
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import Supervisor
from robot_rl.settings.loading import load_config


def make_env(*overrides: str) -> RobotEnv:
    """A Gymnasium environment, from the overrides that the commands take, such as `"task=reach"`.

    By default it starts a twin's nodes, which `close` stops. `robot=cell` joins a running cell instead,
    and `transport=local` runs the twin in this process. The simulated operator does not take part.

    Raises `RobotRLError` for a bad override or a cell that does not answer.
    """
    config = load_config(overrides).without_simulated_operator()
    robot: Robot
    with ExitStack() as stack:
        if config.transport == "local":
            from robot_rl.jobs.lockstep import LockstepRobot

            robot = stack.enter_context(closing(LockstepRobot(config, ActorStatus())))
        else:
            check_ros()
            from robot_rl.nodes.client.robot import connect

            job = Job.create("env", config)
            nodes = Supervisor(job)
            stack.callback(nodes.stop)
            robot = stack.enter_context(connect(job, nodes.check))
        stack.callback(robot.hold)
        env = build_env(config, robot, stack.pop_all().close)
    # A seed fixes the start, but a reset is a real motion and never ends at exactly the same pose.
    env.spec = EnvSpec("robot_rl/Robot-v0", partial(make_env, *overrides), nondeterministic=True)
    return env
