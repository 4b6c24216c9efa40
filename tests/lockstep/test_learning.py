"""A contact task that must be learned, in lockstep."""

import pytest


@pytest.mark.learns
@pytest.mark.timeout(600)
def test_peg_insertion_is_learned_from_pixels(cli):
    budget = ["agent.pretrain_updates=500", "stop.robot_minutes=1.5", "eval_episodes=20"]
    summary = cli("train", "task=peg_insert", "transport=local", *budget)
    assert (summary["eval"]["episodes"], summary["eval"]["takeovers"]) == (20, 0)
    assert summary["eval"]["successes"] >= 14
