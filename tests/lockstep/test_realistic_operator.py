import itertools

import numpy as np
import pytest

from robot_rl.core.seeds import start_seed
from robot_rl.settings.loading import load_config
from robot_rl.twin.realistic_operator import Supervision

QUICK = ("task=reach", "task.operator=realistic", "task.max_steps=150", "camera=none", "agent.nudge=0")


class Idle:
    version = None

    def act(self, observation):
        return np.zeros(6, np.float32)


def supervise(seed, distances):
    supervision = Supervision(np.random.default_rng(seed))
    return [supervision.in_control(distance) for distance in distances]


def test_a_policy_that_makes_progress_is_left_alone():
    assert not any(any(supervise(seed, np.linspace(0.2, 0, 150))) for seed in range(50))


def test_a_stall_is_taken_over_late_and_unevenly():
    waits = [supervise(seed, [0.1] * 80).index(True) / 10 for seed in range(200)]
    assert min(waits) > 1.2  # s, when the brisk operator would
    assert 2 < np.median(waits) < 3.5
    assert np.std(waits) > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_takeover_lasts_until_the_task_is_further_than_the_policy_had_it(seed):
    lost, regained, beyond = np.linspace(0.1, 0.15, 20), np.linspace(0.15, 0.1, 100), np.linspace(0.1, 0.06, 40)
    held = supervise(seed, itertools.chain(lost, regained, beyond))
    assert all(held[30:120])
    assert not held[-1]


def test_it_never_lets_go_in_the_middle_of_a_takeover_and_finishes_for_an_idle_policy(lockstep):
    actor, _ = lockstep(*QUICK)
    episode = actor.run_episode(Idle(), "training", 0, start_seed("training", 100, 0))
    takeovers = [len(list(run)) for held, run in itertools.groupby(episode.takeovers) if held]
    assert episode.info.success
    assert min(takeovers[:-1], default=10) >= 10


def test_its_demos_use_few_axes_gently_and_a_seed_fixes_them(lockstep):
    first, again = (lockstep(*QUICK, demonstrate=True)[0].run_episode(None, "demo", 0, 1).actions for _ in range(2))
    assert np.array_equal(first, again)
    assert (np.abs(first) > 0.05).sum(axis=1).mean() < 3.5
    assert np.median(np.abs(first).max(axis=1)) < 0.4


def test_the_older_tasks_keep_the_brisk_operator_and_their_stored_config():
    task = load_config(["task=peg_insert"]).task
    stored = task.model_dump(mode="json")
    assert (task.operator, "operator" in stored, "room" in stored["reset"]) == ("brisk", False, False)
