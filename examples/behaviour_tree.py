"""A py_trees behaviour tree that runs served skills in turn, and tries each twice.

robot-rl serve skills.pick=pick.onnx skills.place=place.onnx namespace=cell
python examples/behaviour_tree.py cell pick place
"""

import sys
import time

import py_trees
from py_trees.common import Status

from robot_rl import SkillClient


class RunSkill(py_trees.behaviour.Behaviour):
    """A tick never waits for the arm, and a behaviour that is pre-empted holds it."""

    def __init__(self, skills: SkillClient, name: str) -> None:
        super().__init__(name)
        self._skills = skills

    def initialise(self) -> None:
        self._skills.start(self.name)

    def update(self) -> Status:
        if (outcome := self._skills.poll()) is None:
            return Status.RUNNING
        print(f"{self.name}: {outcome}")
        return Status.SUCCESS if outcome.success else Status.FAILURE

    def terminate(self, new_status: Status) -> None:
        if new_status == Status.INVALID and self.status == Status.RUNNING:
            self._skills.cancel()


def main(namespace: str, *names: str) -> int:
    with SkillClient(namespace) as skills:
        # In a real cell, your own motion planner would bring the tool to the first skill's start.
        if not (outcome := skills.reset(names[0])).success:
            print(f"reset: {outcome}")
            return 1
        tries = [py_trees.decorators.Retry(name, RunSkill(skills, name), num_failures=2) for name in names]
        tree = py_trees.composites.Sequence("job", memory=True, children=tries)
        try:
            while tree.status not in (Status.SUCCESS, Status.FAILURE):
                tree.tick_once()
                time.sleep(0.02)
            return int(tree.status == Status.FAILURE)
        finally:
            tree.stop(Status.INVALID)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
