"""Kills and freezes of one node after another, during one training run."""

import pytest
from campaign import Campaign


@pytest.mark.timeout(400)
def test_a_short_campaign_of_kills_and_freezes_costs_nothing(tmp_path):
    with Campaign(tmp_path, seed=0) as campaign:
        for victim in ("learner", "camera_eye", "controller", "actor", "console", "supervisor"):
            campaign.strike(victim, "kill")
        for victim in ("twin", "reset", "controller"):
            campaign.strike(victim, "freeze")
        result = campaign.finish()
    assert min(result["announced"], result["targets"], result["updates"]) > 10
    costs = ("lost", "doubled", "not_at_learner", "orphans", "targets_outside")
    assert {cost: result[cost] for cost in costs} == dict.fromkeys(costs, 0)
