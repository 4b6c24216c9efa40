"""The commands, in lockstep."""

import json
import os
import shutil
import signal

import imageio_ffmpeg
import pytest
from helpers import TINY, wait_for
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from robot_rl.data.episodes import EpisodeStore
from robot_rl.data.weights import Weights
from robot_rl.runs.run_folder import RunFolder

LOCAL = [*TINY, "transport=local"]


def files(folder, pattern="*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "my rün")


def test_a_run_ends_with_its_measures_a_score_a_curve_and_a_video(tiny_run):
    summary, episodes = json.loads((tiny_run / "summary.json").read_text()), RunFolder(tiny_run).episodes.episodes()
    assert 0.3 <= summary["robot_minutes"] < 0.34
    assert summary["human_minutes"] == pytest.approx(sum(e.info.takeover_steps for e in episodes) / 600, abs=1e-3)
    assert summary["updates"] == 5 + int(0.3 * 10 * episodes[-1].info.robot_seconds)
    assert (summary["episodes"], summary["eval"]["episodes"], summary["stopped_by"]) == (len(episodes), 1, "budget")
    assert (tiny_run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert imageio_ffmpeg.count_frames_and_secs(tiny_run / "video.mp4")[0] > 5
    assert json.loads((tiny_run / "run.json").read_text())["starts"][0]["versions"]["torch"]
    board = EventAccumulator(str(tiny_run / "tensorboard")).Reload()
    assert len(board.Tensors("takeover_rate")) == len(episodes)


def test_the_same_seed_gives_the_same_episodes_and_weights_and_another_does_not(cli, tiny_run, tmp_path):
    for seed in (0, 1):
        cli("train", *LOCAL, "stop.robot_minutes=0.3", f"seed={seed}", f"run_dir={seed}")
    first, again, other = (files(folder, "*.safetensors") for folder in (tiny_run, tmp_path / "0", tmp_path / "1"))
    assert len(first) > 10
    assert first == again
    assert not set(first.values()) & set(other.values())


def test_a_resume_needs_only_the_folder_and_lists_what_changed(cli, run):
    before, kept = json.loads((run / "summary.json").read_text()), files(run / "episodes")
    after = cli("train", f"run_dir={run}", "stop.robot_minutes=0.5", "agent.learning_rate=1e-4")
    assert "agent.learning_rate: 0.001 -> 0.0001" in cli.log
    assert 0.5 <= after["robot_minutes"] < 0.53
    assert kept.items() < files(run / "episodes").items()
    first_new = RunFolder(run).episodes.episodes()[before["episodes"]].info
    assert (first_new.index, first_new.policy_version) == (before["episodes"], before["updates"])


def test_resuming_a_complete_run_changes_no_episode_or_weight(cli, run):
    before = files(run, "*.safetensors")
    assert cli("train", f"run_dir={run}")["updates"] == json.loads((run / "summary.json").read_text())["updates"] > 0
    assert "This run is complete" in cli.log
    assert files(run, "*.safetensors") == before


def test_resuming_a_complete_run_keeps_the_evidence_for_its_policy(cli, run):
    before = json.loads((run / "summary.json").read_text())["policy"]
    assert before["tests"]
    assert cli("train", f"run_dir={run}")["policy"] == before
    assert json.loads((run / "summary.json").read_text())["policy"] == before


def test_an_arm_without_demos_asks_to_be_guided(cli):
    cli("train", *TINY, "transport=local", "demo_episodes=0", "stop.robot_minutes=0.02")
    assert "nothing to clone" in cli.log


def test_a_checkpoint_that_no_longer_fits_an_edited_config_is_named(cli, run):
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("hidden: 16", "hidden: 32"))
    assert "does not fit agent.network" in cli("train", f"run_dir={run}", fails=True)["error"]


@pytest.mark.parametrize("change", ["task=peg_insert", "task.action_scale.translation=0.02", "agent.network.hidden=32"])
def test_a_resume_that_would_spoil_the_data_is_refused_and_changes_nothing(cli, run, change):
    before = files(run)
    assert change.split("=")[0] in cli("train", f"run_dir={run}", change, fails=True)["error"]
    assert files(run) == before


@pytest.mark.parametrize("pattern", ["config.yaml", "run.json", "learner/checkpoints/*"])
def test_a_damaged_file_in_a_run_is_named(cli, run, pattern):
    path = sorted(run.glob(pattern))[0]
    path.write_bytes(path.read_bytes()[:-40] + b"\0" * 40)
    episodes = files(run / "episodes")
    assert path.name in cli("train", f"run_dir={run}", "stop.robot_minutes=1", fails=True)["error"]
    assert files(run / "episodes") == episodes


def test_a_second_writer_and_a_foreign_folder_are_refused(cli, run, tmp_path):
    lock = RunFolder(run).claim()
    assert "Another process" in cli("train", f"run_dir={run}", fails=True)["error"]
    os.close(lock)
    assert "neither a run folder nor empty" in cli("train", f"run_dir={tmp_path}", fails=True)["error"]


def test_two_runs_in_the_same_second_get_two_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({RunFolder.fresh("reach").path for _ in range(3)}) == 3


def test_without_a_budget_training_stops_at_a_streak_or_gives_up(cli, tmp_path):
    options = [*LOCAL, "eval_episodes=0", "agent.pretrain_updates=300", "demo_episodes=10", "agent.network.hidden=64"]
    assert cli("train", *options, "stop.streak=1", "run_dir=run")["stopped_by"] == "reliable"
    *earlier, last = (stored.info for stored in EpisodeStore(tmp_path / "run/episodes").episodes())
    assert (last.success, last.takeover_steps) == (True, 0)
    assert not any(info.success and not info.takeover_steps for info in earlier)
    gave_up = cli("train", *LOCAL, "stop.give_up_minutes=0.1", fails=True)
    assert gave_up["stopped_by"] == "gave_up"


def test_recording_resumes_and_its_demos_train(cli, tmp_path):
    out, record = tmp_path / "démos, take 1", ["record", "task=reach", "camera.size=16", "transport=local"]
    cli(*record, f"out={out}", "episodes=2")
    recorded = cli(*record, f"out={out}", "episodes=3")
    info = cli("data", "info", f"path={out}")
    assert (info["episodes"], info["successes"], info["steps"]) == (3, 3, recorded["steps"])
    assert info["operators"] == ["simulated_operator"]
    assert len({stored.info.start_seed for stored in EpisodeStore(out).episodes()}) == 3
    summary = cli("train", *LOCAL, f"demos={out}", "stop.robot_minutes=0.05", "run_dir=run", "eval_episodes=0")
    assert cli("data", "info", "path=run")["episodes"] == summary["episodes"] + 3


def test_bad_demos_are_refused_before_a_run_folder_is_made(cli, run, tmp_path):
    def refusal(demos, *more):
        return cli("train", *LOCAL, f"demos={demos}", *more, fails=True)["error"]

    assert f"Did you mean {run}/demos?" in refusal(run / "demo")
    assert "holds no episodes" in refusal(run / "tensorboard")
    assert "no demonstrations" in refusal(run / "episodes")
    assert "its kind is 'policy'" in refusal(run / "policy.safetensors")
    assert "cameras.wrist_1.height is 16 there and 32 here" in refusal(run, "camera.size=32")
    assert "task=reach, not task=peg_insert" in refusal(run, "task=peg_insert")
    assert "demos= is missing" in cli("train", "robot=cell", fails=True)["error"]
    assert not (tmp_path / "runs").exists()


def test_eval_scores_a_run_or_a_snapshot_on_its_own_task(cli, tiny_run):
    assert cli("eval", f"policy={tiny_run}", "episodes=1").items() >= (
        json.loads((tiny_run / "summary.json").read_text())["eval"].items()
    )
    snapshot = next((tiny_run / "snapshots").iterdir())
    score = cli("eval", f"policy={snapshot}", "episodes=2", "seed=5")
    assert (score["task"], score["episodes"], score["takeovers"]) == ("reach", 2, 0)
    assert "gains.stiffness" in cli("eval", f"policy={tiny_run}", "task.gains.stiffness=500", fails=True)["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "Did you mean 'train'"),
        ("data inf", "Did you mean 'info'"),
        ("data info", "path= is missing"),
        ("eval", "policy= is missing"),
        ("eval policy=.", "holds no policy"),
        ("eval polcy=x", "Did you mean 'policy'"),
        ("train episodes=3", "does not use 'episodes'"),
        ("train run_dir=/dev/null/run", "Not a directory"),
        ("train transport=local camera.names=[wirst_1]", "Did you mean 'wrist_1'"),
        (
            "train transport=local agent=sac agent.replay_capacity=1e7 agent.replay_bytes=1e13 camera.size=256",
            "3932 GB",
        ),
        ("record out=x teleop=none", "Nobody can demonstrate"),
        ("record out=x transport=local task.max_steps=1 camera=none", "without success"),
        ("cell transport=local", "needs transport=ros"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, message):
    assert message in cli(*arguments.split(), fails=True)["error"]


def test_sac_trains_from_state_alone_without_demos(cli):
    summary = cli("train", *LOCAL, "agent=sac", "camera=none", "stop.robot_minutes=0.2")
    assert summary["demos"] == 0
    assert summary["updates"] >= 36


def test_ctrl_c_in_lockstep_saves_and_weights_and_biases_logs_offline(start, tmp_path):
    command = start("train", *LOCAL, "stop.robot_minutes=100", "run_dir=run", "log.wandb=offline")
    wait_for(lambda: len(list(tmp_path.glob("run/episodes/*.safetensors"))) >= 2)
    command.process.send_signal(signal.SIGINT)
    summary = command.finish()
    assert summary["stopped_by"] == "signal"
    assert (tmp_path / f"run/learner/checkpoints/checkpoint-{summary['updates']:09d}.safetensors").exists()
    assert Weights.read(tmp_path / "run/policy.safetensors")[0].version > 0
    assert b"takeover_rate" in next(tmp_path.glob("run/wandb/offline-run-*/*.wandb")).read_bytes()
