"""The RL-100 pipeline, at a size at which it learns nothing, and its parts on problems with known answers."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import RL100, SPEC, TINY

from robot_rl.data.weights import Weights
from robot_rl.learning.agents.rl100.agent import Rl100, StageStep
from robot_rl.learning.agents.rl100.schedule import Schedule
from robot_rl.learning.networks.diffusion import Denoiser
from robot_rl.runs.policies import load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.settings.loading import load_config


def descend(parameters, loss, steps, rate=3e-3):
    optimiser = torch.optim.Adam(parameters, rate)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


def test_the_sampler_keeps_two_ways_apart():
    torch.manual_seed(0)
    sampler, features, ways = Denoiser(1, 64, 1, 10), torch.zeros(200, 1), torch.tensor([[-0.7], [0.7]])
    descend(
        sampler.parameters(), lambda: sampler.loss(features, ways[torch.randint(2, (200,))], torch.randn(200, 1)), 400
    )
    actions = sampler.mode(features, torch.randn(200, 1))
    assert ((actions.abs() - 0.7).abs() < 0.15).float().mean() > 0.85
    assert 0.3 < (actions > 0).float().mean() < 0.7


def test_clipped_updates_follow_the_advantage_but_not_far():
    torch.manual_seed(0)
    agent = Rl100(SPEC, load_config([*TINY, *RL100]).agent)
    features, actor = torch.zeros(256, agent.policy.encoder.size), agent.policy.actor
    with torch.no_grad():
        chain, before = actor.chain(features, torch.randn(256, actor.steps + 1, 6)), actor.mode(features)[0]
    batch = {"features": features, "chain": chain, "advantage": chain[:, -1, 0], "to_go": torch.zeros(256)}
    step = StageStep(0, False, False, False, "online")
    descend(actor.parameters(), lambda: agent.losses(batch, step)["actor_loss"], 100, rate=3e-4)
    assert 0.005 < (actor.mode(features)[0] - before)[0] < 0.15


def test_each_stage_waits_for_its_episodes():
    schedule = Schedule(load_config([*TINY, *RL100]).agent)
    kinds = ["clone", "value", "offline"] * 2 + ["online", "distil"]
    assert [stage.kind for stage in schedule.stages] == kinds
    assert [schedule.due(count) for count in range(6)] == [15, 15, 30, 30, 38, 38]


@pytest.mark.parametrize("chunk", [1, 3])
def test_one_command_runs_the_pipeline_and_resumes_it(cli, chunk):
    arguments = [
        "train",
        *TINY,
        *RL100,
        f"agent.network.chunk={chunk}",
        "transport=local",
        "teleop=none",
        "run_dir=run",
    ]
    assert cli(*arguments, "stop.robot_minutes=0.01")["stopped_by"] == "budget"
    assert "would not fit" in cli(*arguments, "agent.rl100.rounds=3", fails=True)["error"]
    result = cli(*arguments, "stop.robot_minutes=null")
    assert (result["stopped_by"], result["updates"], result["episodes"]) == ("finished", 38, 4)
    assert sum(result["gate"].values()) == 4
    assert cli(*arguments)["robot_minutes"] == result["robot_minutes"]

    run = RunFolder(Path("run"))
    assert [stored.info.policy_version for stored in run.episodes.episodes()] == [15, 15, 30, 30]
    sampler = run.learner / "policies" / "sampler.safetensors"
    assert [Weights.read(path)[0].network["denoising_steps"] for path in (sampler, run.policy)] == [10, 1]
    best = None
    for path in sorted(sampler.parent.glob("gate-*")):
        verdict = Weights.read(path)[1]
        if "accepted" in verdict:
            assert verdict["accepted"] == (verdict["score"] > best)
        best = verdict["score"] if verdict.get("accepted", True) else best
    assert cli("eval", f"policy={sampler}", "episodes=1")["episodes"] == 1

    cli("export", "policy=run", "out=policy.onnx")
    trained, packed, seen = load_policy(run.policy), load_policy(Path("policy.onnx")), SPEC.blank_observation()
    planned = trained.plan(seen)
    assert len(planned) == chunk
    assert np.array([packed.act(seen) for _ in planned]) == pytest.approx(planned, abs=1e-4)


def test_a_proposal_that_the_gate_rejects_never_drives(cli):
    strict = ["agent.rl100.margin=1", "agent.rl100.value_updates=300", "agent.rl100.policy_rate=1e-3"]
    result = cli("train", *TINY, *RL100, *strict, "transport=local", "stop.robot_minutes=0.01", "run_dir=run")
    assert result["gate"] == {"accepted": 0, "rejected": 2}
    paths = [Path("run/policy.safetensors"), *sorted(Path("run/learner/policies").glob("gate-*"))]
    driving, cloned, _, proposed = (load_policy(path).act(SPEC.blank_observation()) for path in paths)
    assert np.array_equal(driving, cloned)
    assert not np.array_equal(driving, proposed)


def test_the_pipeline_needs_something_to_clone(cli):
    assert "demos= or data=" in cli("train", *TINY, *RL100, "demo_episodes=0", fails=True)["error"]
