"""Skills served on a lockstep twin, and the faults that a cell may suffer."""

from contextlib import ExitStack, closing

import mujoco
import numpy as np

from robot_rl.acting.status import ActorStatus
from robot_rl.cli.serve import begin_lineages, plan
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.jobs.serving import SkillServer

CAMERA_FAULTS = ("covered", "frozen", "moved", "swapped")
PART_FAULTS = ("missing", "other_colour", "no_hole", "blocked_hole")
_MODEL_FIELDS = ("cam_quat", "geom_rgba", "geom_pos")


class SkillCell(ExitStack):
    """`arguments` are those of `robot-rl serve`. With `operator`, the simulated one watches each call."""

    def __init__(self, *arguments, operator=False):
        super().__init__()
        job, policies = plan([*map(str, arguments), "transport=local"])
        begin_lineages(job, policies)
        self._status, config = ActorStatus(), job.config.in_lockstep("simulated" if operator else "none")
        self.robot = self.enter_context(closing(LockstepRobot(config, self._status, tasks=job.tasks)))
        self.server = self.enter_context(closing(SkillServer(job, self.robot)))
        self.twin, self._capture = self.robot.twin, self.robot.cameras.capture
        self._sound = {name: getattr(self.twin.model, name).copy() for name in _MODEL_FIELDS}

    @property
    def position(self):
        return self.twin.arms[0].state.pose.position

    def reset(self, name):
        self.mend()
        self.robot.idle(0.1)  # for the operator to let go
        assert (outcome := self.server.reset(name)).success, outcome

    def run(self, name, on_step=lambda: None):
        self._status.phase, self._status.start_seed = "acting", self.twin.seed
        outcome = self.server.run(name, on_step)
        self._status.phase = "between"
        self.server.follow_lineages()
        return outcome

    def mend(self):
        self.robot.cameras.capture = self._capture
        for name, values in self._sound.items():
            getattr(self.twin.model, name)[:] = values

    def inflict(self, fault, rng):
        """The part is the scene's first watched body. The holes are `peg_insert`'s."""
        model, capture = self.twin.model, self._capture
        view, other = rng.permutation(["wrist_1", "wrist_2"])
        geoms = np.flatnonzero(model.geom_bodyid == model.body(self.twin.scene.watched[0]).id)
        if fault == "covered":  # as by a hand, which is not black
            cover = np.full_like(capture()[view], (150, 110, 90))
            self.robot.cameras.capture = lambda: capture() | {view: cover + rng.integers(0, 6, cover.shape, np.uint8)}
        elif fault == "frozen":
            frame = capture()[view]
            self.robot.cameras.capture = lambda: capture() | {view: frame}
        elif fault == "swapped":
            self.robot.cameras.capture = lambda: {view: (seen := capture())[other], other: seen[view]}
        elif fault == "moved":  # by 5 degrees
            angle = rng.uniform(0, 2 * np.pi)
            axis = np.array([np.cos(angle), np.sin(angle), 0])
            mujoco.mju_quatIntegrate(model.camera(view).quat, axis, np.radians(5))
        elif fault == "missing":
            model.geom_pos[geoms, 1] += 0.4
        elif fault == "other_colour":
            model.geom_rgba[geoms, :3] = 0.2, 0.6, 0.25
        elif fault == "no_hole":
            model.geom_pos[geoms[-1], 2], model.geom_rgba[geoms[-1]] = -0.0049, model.geom_rgba[geoms[0]]
        else:
            assert fault == "blocked_hole"  # 12 mm down
            model.geom_pos[geoms[-1], 2] = -0.017
        # MuJoCo skips the offset of a geom that it compiled as lying in its body's frame.
        model.geom_sameframe[geoms] = 0
