"""The realistic operator on each task that uses it, over more starts than the quick tests have time for."""

import numpy as np
import pytest

from robot_rl.core.seeds import start_seed

pytestmark = pytest.mark.parametrize("task", ["push", "buttons", "obstacle", "lab_peg", "lab_usb"])


class Wanders:
    version = None

    def __init__(self, size):
        self._rng, self._size = np.random.default_rng(0), size

    def act(self, observation):
        action = np.zeros(self._size, np.float32)  # a gripper stays as it is
        action[:6] = self._rng.uniform(-0.3, 0.3, 6)
        return action


def test_its_demos_succeed_cleanly_and_pause_as_peoples_do(lockstep, task):
    actor, _ = lockstep(f"task={task}", "camera.names=[]", demonstrate=True)
    demos = [actor.run_episode(None, "demo", index, start_seed("demo", 101, index)) for index in range(10)]
    assert sum(demo.info.success and not demo.info.collided for demo in demos) >= 9
    idle = np.concatenate([np.abs(demo.actions[:, :6]).max(axis=1) <= 0.05 for demo in demos])
    assert 0.1 < idle.mean() < 0.35


def test_it_rescues_a_policy_that_wanders(lockstep, task):
    actor, _ = lockstep(f"task={task}", "camera.names=[]")
    policy = Wanders(actor.spec.action_size)
    infos = [actor.run_episode(policy, "training", i, start_seed("training", 101, i)).info for i in range(5)]
    assert sum(info.success for info in infos) >= 4
    assert all(0 < info.takeover_steps < info.steps for info in infos)
