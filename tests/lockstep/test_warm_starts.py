"""`train init=`, `train data=` and `offline`."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, SMALL_AGENT, TINY, numbered_episode
from learners import learn, make_learner

from robot_rl.core.episode import PRIVILEGED
from robot_rl.data.weights import Weights
from robot_rl.jobs.curriculum import largest_share
from robot_rl.learning import checkpoints, start
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.warm_start import plan_run
from robot_rl.settings.loading import load_config, validate

SHORT = ["transport=local", "eval_episodes=0", "stop.robot_minutes=0.1", "agent.batch_size=16"]
SHORT += ["agent.critic_pretrain_updates=5"]


def arrays(path):
    return Weights.read(Path(path))[0].arrays


def same(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("source", ["", "policy.safetensors", "exported"])
def test_a_warm_start_drives_with_the_given_policy_and_records_no_demos(cli, tiny_run, source):
    if source == "exported":
        source = Path(cli("export", f"policy={tiny_run}", "out=policy.onnx")["out"])
    result = cli("train", f"init={tiny_run / source}", "robot=twin_mismatched", *SHORT, "run_dir=run")
    assert (result["demos"], result["robot_minutes"] < 0.2) == (0, True)
    assert same(arrays(min(Path("run/snapshots").iterdir())), arrays(tiny_run / "policy.safetensors"))
    config = validate(RunFolder(Path("run")).stored_config())
    assert (config.task.name, config.agent.network.hidden, config.robot.action_delay) == ("reach", 16, 0.04)


def test_the_same_command_resumes_a_warm_start_whose_source_is_gone(cli, tiny_run):
    shutil.copytree(tiny_run, "source")
    arguments = ["train", "init=source", "agent=warm", "agent.warmup_steps=0", *SHORT, "run_dir=run"]
    before = cli(*arguments)["updates"]
    shutil.rmtree("source")
    assert cli(*arguments, "stop.robot_minutes=0.2")["updates"] > before > 0


def test_a_run_gives_its_critics_and_a_policy_waits_for_new_ones(tiny_run, tmp_path):
    source = checkpoints.newest(tiny_run / "learner" / "checkpoints")[1].arrays
    critics = {name: array for name, array in source.items() if name.startswith("model/critics.")}
    warm = ["agent.pretrain_updates=0", "agent.critic_warmup=4", "agent.clone_weight=0"]
    for name, given in (("run", tiny_run), ("policy", tiny_run / "policy.safetensors")):
        start.write(tmp_path / name, plan_run({"init": given}, []).weights)
        learner = make_learner(tmp_path / name, numbered_episode(), overrides=warm)
        assert same(critics, learner.trainer.arrays()) == (name == "run")
        learn(learner, 4)
        assert ("actor_loss" in learner.status()["metrics"]) == (name == "run")
        learn(learner, 2)
        assert "actor_loss" in learner.status()["metrics"]


def test_new_critics_learn_from_old_episodes_before_anything_changes_the_policy(tiny_run, tmp_path):
    start.write(tmp_path, plan_run({"init": tiny_run / "policy.safetensors"}, []).weights)
    old = numbered_episode(ending="success", takeovers=(2, 3))
    old = replace(old, info=old.info.model_copy(update={"old": True}))
    warm = ["agent.pretrain_updates=0", "agent.critic_pretrain_updates=6"]
    learner = make_learner(tmp_path, old, overrides=warm)
    assert (learner.ready, learner.pending_updates) == (False, 6)
    learn(learner, 6)
    assert (learner.ready, set(learner.status()["metrics"])) == (True, {"critic_loss", "force_loss", "q"})
    assert same(learner.weights().arrays, arrays(tiny_run / "policy.safetensors"))
    learn(learner, 2)
    assert "actor_loss" in learner.status()["metrics"]


def test_nothing_is_learned_until_the_warm_up_is_collected(tmp_path):
    warm = ["agent.warmup_steps=15", "agent.pretrain_updates=0"]
    first, second = (numbered_episode(10 * n, index=n, robot_seconds=5 * (n + 1)) for n in range(2))
    assert make_learner(tmp_path, first, overrides=warm).pending_updates == 0
    assert make_learner(tmp_path, second, overrides=warm).pending_updates == 30


def test_a_twins_run_brings_none_of_its_freedoms_to_a_real_arm(tiny_run):
    config = plan_run({"init": tiny_run}, ["robot=cell"]).config
    assert (config.robot.attended, config.transport, config.teleop.kind) == (True, "ros", "external")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["camera.size=32"], "another spec"),
        (["agent.network.hidden=32"], "agent.network.hidden=16, which cannot change"),
        (["base=a.b:c"], "Give one of them"),
        (["agent=rl100"], "rl100"),
        (["agent.curriculum=true", "transport=ros"], "transport=local"),
        (["data=nowhere"], "does not exist"),
    ],
)
def test_a_start_that_does_not_fit_is_refused_before_any_folder_is_made(cli, tiny_run, more, cause):
    assert cause in cli("train", f"init={tiny_run}", *SHORT, *more, "run_dir=run", fails=True)["error"]
    assert not Path("run").exists()


def test_init_does_not_replace_what_a_run_has_learned(cli, tiny_run):
    shutil.copytree(tiny_run, "run")
    assert "began without init=" in cli("train", f"init={tiny_run}", "run_dir=run", fails=True)["error"]


def test_a_released_policy_starts_a_run_and_an_export_without_weights_says_so(cli):
    released = ROOT / "tests" / "formats" / "1"
    assert "without weights" in cli("train", f"init={released / 'policy.onnx'}", *SHORT, fails=True)["error"]
    assert cli("train", f"init={released / 'run'}", *SHORT, "agent.warmup_steps=0")["updates"] > 0


@pytest.mark.parametrize("agent", ["iql", "cal_ql", "bc"])
def test_offline_learning_moves_no_robot_resumes_and_goes_online(cli, tiny_run, agent):
    count = len(RunFolder(tiny_run).demos.episodes() + RunFolder(tiny_run).episodes.episodes())
    arguments = ["offline", f"data={tiny_run}", f"agent={agent}", "task=reach", *SMALL_AGENT, "eval_episodes=0"]
    result = cli(*arguments, "run_dir=parts")
    assert (result["robot_minutes"], result["episodes"], result["updates"]) == (0, 0, 5)
    for folder in ("parts", "whole"):
        assert cli(*arguments, "agent.pretrain_updates=9", f"run_dir={folder}")["old_episodes"] == count
    assert same(arrays("parts/policy.safetensors"), arrays("whole/policy.safetensors"))
    online = cli("train", "init=parts", "data=parts", *SHORT, "agent.warmup_steps=0")
    assert online["old_episodes"] == count
    assert online["updates"] == pytest.approx(online["robot_minutes"] * 60 * 20, abs=2)


def test_old_data_brings_its_cell_and_imported_data_is_learned_from(cli, tiny_run):
    small = ["agent.batch_size=16", "agent.pretrain_updates=3", "eval_episodes=0"]
    assert "peg_insert" not in cli("offline", f"data={tiny_run}", *small)["run_dir"]
    cli("data", "export", f"path={tiny_run}", "out=dataset", "format=lerobot")
    count = cli("data", "import", "path=dataset", "out=imported", "task=reach", "camera.size=16")["episodes"]
    result = cli("offline", "data=imported", "task=reach", "camera.size=16", "robot=cell", *small)
    assert (result["old_episodes"], result["updates"]) == (count, 3)
    assert "data= is missing" in cli("offline", fails=True)["error"]
    assert "pretrain_updates" in cli("offline", f"data={tiny_run}", "agent=sac", fails=True)["error"]


def test_a_run_brings_its_episodes_unless_told_not_to(cli, tiny_run):
    assert cli("train", f"init={tiny_run}", *SHORT)["old_episodes"] > 2
    assert "old_episodes" not in cli("train", f"init={tiny_run}", "data=null", *SHORT)


def test_old_episodes_are_told_from_the_cells_by_h2o(cli, tiny_run):
    cli(
        "train",
        f"init={tiny_run}",
        f"data={tiny_run}",
        "agent=h2o",
        "agent.warmup_steps=0",
        *SHORT,
        "stop.robot_minutes=0.2",
        "run_dir=run",
    )
    assert "learner/twin_trust" in Path("run/metrics.jsonl").read_text()
    assert all(stored.info.old for stored in RunFolder(Path("run")).prior.episodes())
    assert not any(stored.info.old for stored in RunFolder(tiny_run).episodes.episodes())


def test_pretraining_starts_nearer_the_goal_and_its_critics_stay_behind(cli, tiny_run):
    small = [*TINY, "task=peg_insert", *SHORT, "stop.robot_minutes=0.3", "task.max_steps=80", "agent=pretrain"]
    cli("train", *small, "robot=twin_random", "run_dir=twin")
    run = RunFolder(Path("twin"))
    heights = [[stored.info.start_pose[2] for stored in store.episodes()] for store in (run.demos, run.episodes)]
    assert min(heights[1]) < min(heights[0]) - 0.005
    truth = run.demos.episodes()[0].load().extras[PRIVILEGED]
    assert np.abs(truth[-1, 3:5]).max() < 0.05 < np.abs(truth[0, 3:5]).max()
    assert cli("train", "init=twin", "data=twin", *SHORT, "agent.warmup_steps=0", "run_dir=cell")["updates"] > 0
    assert not load_config(base=RunFolder(Path("cell")).stored_config()).agent.network.privileged
    assert "ground truth" in cli("train", *TINY, *SHORT, "agent=pretrain", f"demos={tiny_run}", fails=True)["error"]


def test_the_curriculum_ends_after_twenty_successes_without_help():
    alone, helped = (numbered_episode(ending="success", takeovers=steps).info for steps in ((), (1,)))
    assert largest_share([helped] * 30) == largest_share([]) > largest_share([alone] * 19) > 0
    assert largest_share([alone] * 20) == largest_share([alone] * 25) == 0
