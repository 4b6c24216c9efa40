"""Builds a run's learner. It is apart from `build`, which the robot's side imports without torch."""

from pathlib import Path

from robot_rl.learning.agents.dsrl import SteeringLearner
from robot_rl.learning.agents.rl100.learner import PipelineLearner
from robot_rl.learning.learner import Learner
from robot_rl.settings.config import Config


def build_learner(config: Config, folder: Path, needs_demos: bool = False) -> Learner:
    """The one that `agent.method` needs. It resumes from `folder`."""
    kind = {"rl100": PipelineLearner, "dsrl": SteeringLearner}.get(config.agent.method, Learner)
    return kind(config.spec, config.agent, config.seed, folder, needs_demos, config.task.force_limit)
