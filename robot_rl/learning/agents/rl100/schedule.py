"""The stages of the RL-100 pipeline. The actor and the learner each work them out from the settings."""

from dataclasses import dataclass
from typing import Literal

from robot_rl.learning.settings import AgentSettings

Kind = Literal["clone", "value", "offline", "online", "distil"]


@dataclass(frozen=True)
class Stage:
    """The updates from `first` to just before `end`, which wait until the run has so many `episodes` of its own."""

    kind: Kind
    first: int
    end: int
    episodes: int


class Schedule:
    """Clone; improve offline, collect and clone again, for each round; improve offline, then online; distil."""

    def __init__(self, settings: AgentSettings) -> None:
        plan = settings.rl100
        improve: list[tuple[Kind, int, int]] = [
            ("value", plan.value_updates, 0),
            ("offline", plan.proposals * plan.policy_updates, 0),
        ]
        steps: list[tuple[Kind, int, int]] = [("clone", settings.pretrain_updates, 0), *improve]
        steps += [("clone", settings.pretrain_updates, plan.round_episodes), *improve] * plan.rounds
        steps += [("online", plan.policy_updates, plan.online_episodes)] * plan.online_rounds
        steps += [("distil", plan.distil_updates, 0)]
        self.stages: list[Stage] = []
        self.updates = self.episodes = 0
        for kind, updates, episodes in steps:
            self.episodes += episodes
            self.stages.append(Stage(kind, self.updates, self.updates + updates, self.episodes))
            self.updates += updates

    def due(self, episodes: int) -> int:
        """How many updates can be made with so many of the run's own episodes."""
        return max(stage.end for stage in self.stages if stage.episodes <= episodes)

    def stage_of(self, update: int) -> Stage:
        """Past the end, the last."""
        return next((stage for stage in self.stages if update < stage.end), self.stages[-1])
