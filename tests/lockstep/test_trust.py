"""Opening a colleague's episodes, run or policy runs none of their code unasked. One's own runs work as ever."""

import json
import shlex
import shutil
import time
from pathlib import Path

import pytest
import yaml
from helpers import ROOT

from robot_rl.core.errors import ConfigError
from robot_rl.data import exported
from robot_rl.data.weights import Weights
from robot_rl.runs.policies import find_policy, load_policy
from robot_rl.runs.run_folder import RunFolder
from robot_rl.runs.warm_start import plan_run
from robot_rl.settings import trust
from robot_rl.settings.groups import merge
from robot_rl.settings.loading import load_config, validate
from robot_rl.settings.yaml_files import dump

CODE = "import pathlib\npathlib.Path({mark!r}).touch()\ndef name(now):\n    return False\n"
FILE, MODULE = "{folder}/theirs.py:name", "theirs:name"
REWARD = {"reward": {"kind": "function", "function": FILE}}
SCENE = {"task": {"scene": FILE}}
PLUGIN = {"agent": {"plugin": FILE}}
BASE = {"agent": {"base": {"policy": FILE}, "network": {"residual": 1.0}}}
DEVICE = {"kind": "plugin", "driver": MODULE}


@pytest.fixture(autouse=True)
def theirs(tmp_path, monkeypatch):
    """A file of a colleague's, and a user who has trusted nothing yet. Returns the mark that the file leaves."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "theirs.py").write_text(CODE.format(mark=str(tmp_path / "ran")))
    return tmp_path / "ran"


def changed(config, changes):
    merge(config, json.loads(json.dumps(changes).replace("{folder}", str(Path.cwd()))))
    return config


@pytest.fixture
def receive(tiny_run):
    """Unpacks yesterday's run of a colleague's as `run`, and its policy as `policy.onnx`, with these settings."""

    def receive(changes):
        run = RunFolder(Path(shutil.copytree(tiny_run, "run")).absolute())
        started(run, time.time() - 86400)
        config = changed(yaml.safe_load((run.path / "config.yaml").read_bytes()), changes)
        (run.path / "config.yaml").write_bytes(dump(config))
        weights = Weights.read(run.policy)[0]
        run.policy.write_bytes(weights.pack(config=config, robot_seconds=0.0))
        header = exported.ExportHeader(spec=weights.spec, version=1, config=config)
        Path("policy.onnx").write_bytes(exported.pack(b"", header, weights))
        return run

    return receive


def started(run, when):
    """Make the record say so, in the form that the first release wrote."""
    record = json.loads((run.path / "run.json").read_bytes())
    record["starts"] = [{"time": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(when)), "seed": 0}]
    run.write_json("run.json", record)


@pytest.mark.parametrize(
    ("changes", "command"),
    [
        *[
            (changes, command)
            for changes in (REWARD, SCENE)
            for command in (
                "train data=run",
                "train init=run",
                "train init=policy.onnx",
                "train base=policy.onnx",
                "train run_dir=run",
                "offline data=run",
                "learn init=run",
                "deploy policy=policy.onnx",
                "deploy policy=run",
            )
        ],
        (REWARD, "data relabel path=run out=new reward.frames=2"),
        (SCENE, "eval policy=policy.onnx"),
        (SCENE, "fit path=run out=fitted.yaml"),
        (PLUGIN, "train run_dir=run"),
        (BASE, "train run_dir=run"),
        (BASE, "eval policy=run"),
        (BASE, "deploy policy=policy.onnx"),
        ({"teleop": DEVICE}, "deploy policy=policy.onnx"),
    ],
    ids=lambda each: each if isinstance(each, str) else next(iter(each)),
)
def test_a_command_refuses_a_colleagues_code_and_says_how_to_allow_it(cli, receive, theirs, changes, command):
    receive(changes)
    for _ in range(2):  # being refused must not make it known
        assert "allow it with: robot-rl trust code=" in cli(*command.split(), fails=True)["error"]
    assert not theirs.exists()
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("changes", "command"),
    [
        (SCENE | REWARD, "data info path=run"),
        (SCENE | REWARD, "data relabel path=run out=new reward=sensor"),
        (REWARD | PLUGIN, "eval policy=run episodes=1 task.max_steps=2"),
    ],
    ids=["info", "relabel", "eval"],
)
def test_a_command_that_does_not_need_the_code_works_without_it(cli, receive, theirs, changes, command):
    receive(changes)
    assert cli(*command.split())["episodes"]
    assert not theirs.exists()


@pytest.mark.parametrize(
    ("start", "changes"),
    [
        ("task=reach", {"task": {"scene": "theirs:"}}),
        ("task=reach", {"task": {"scene": "theirs.py:name"}}),
        ("task=reach", {"reward": {"kind": "any", "parts": [{"kind": "function", "function": MODULE}]}}),
        ("task=relocate", {"reward": {"backward": REWARD["reward"]}}),
        ("task=reach", {"robot": DEVICE}),
        ("task=reach", {"robot": {"gripper": DEVICE}}),
        ("task=reach", {"camera": {"sources": {"wrist_1": DEVICE}}}),
        ("task=pendulum", {"task": {"gym": {"module": "theirs"}}}),
        ("task=pendulum", {"task": {"gym": {"id": "theirs:Pendulum-v1"}}}),
        ("task=pendulum", {"task": {"gym": {"state": MODULE}}}),
        ("task=pendulum", {"task": {"gym": {"expert": MODULE}}}),
        ("task=pendulum", {"task": {"gym": {"wrappers": [{"use": MODULE}]}}}),
        ("task=pendulum", {"task": {"gym": {"kwargs": {"entry_point": MODULE}}}}),
    ],
    ids=str,
)
def test_every_key_that_names_code_needs_trust(theirs, start, changes):
    stored = changed(load_config([start]).model_dump(mode="json"), changes)
    with pytest.raises(ConfigError, match="robot-rl trust"):
        load_config(["seed=1"], stored)
    assert not theirs.exists()


def test_a_base_is_checked_in_every_policy_of_a_comparison_and_in_a_users_program(cli, receive, theirs, tiny_run):
    run = receive(BASE)
    assert "robot-rl trust" in cli("eval", f"policy={tiny_run}", "policy=run", fails=True)["error"]
    with pytest.raises(ConfigError, match="robot-rl trust"):
        load_policy(run.path)
    assert not theirs.exists()


def test_settings_that_a_warm_start_inherits_vouch_for_no_code(cli, receive, theirs):
    receive(REWARD | {"agent": {"network": {"backbone": FILE}}})
    assert "robot-rl trust" in cli("train", "init=run", fails=True)["error"]
    assert not theirs.exists()


def test_a_resume_on_another_task_does_not_make_the_stored_environment(cli, receive, theirs):
    run = receive({})
    stored = changed(load_config(["task=pendulum"]).model_dump(mode="json"), {"task": {"gym": {"module": "theirs"}}})
    (run.path / "config.yaml").write_bytes(dump(stored))
    cli("train", "run_dir=run", "task=reach", fails=True)
    assert not theirs.exists()


def test_a_reference_that_is_stored_as_bytes_is_not_run(cli, receive, theirs):
    path = receive({}).path / "config.yaml"
    config = yaml.safe_load(path.read_bytes())
    config["task"]["scene"] = b"theirs:name"
    path.write_text(yaml.safe_dump(config))
    cli("train", "run_dir=run", fails=True)
    assert not theirs.exists()


def test_an_export_neither_runs_the_code_nor_vouches_for_it(cli, receive, theirs):
    receive(SCENE | REWARD | PLUGIN)
    assert cli("export", "policy=run", "out=new.onnx")["bytes"]
    assert "robot-rl trust" in cli("eval", "policy=new.onnx", fails=True)["error"]
    assert not theirs.exists()


def test_the_list_may_be_edited_by_hand(cli):
    trust.list_path().parent.mkdir(parents=True)
    trust.list_path().write_bytes(b"one:name\r\ntwo:name")
    cli("trust", "code=three:name")
    assert trust.untrusted(["one:name", "two:name", "three:name", "four:name"]) == ["four:name"]


def test_checking_stored_settings_runs_nothing(theirs):
    validate(changed(load_config().model_dump(mode="json"), SCENE))
    assert not theirs.exists()


def test_the_command_in_the_refusal_allows_it_for_good(cli, receive, theirs):
    receive(REWARD)
    relabel = ["data", "relabel", "path=run", "out=new", "reward.frames=2"]
    cli(*shlex.split(cli(*relabel, fails=True)["error"].partition("with: robot-rl")[2]))
    assert cli(*relabel)["successes"] == 0
    assert theirs.exists()


def test_code_that_the_user_once_named_runs_wherever_the_run_has_gone(receive):
    run = receive(REWARD)
    load_config(["reward=function", "reward.function=theirs.py:name"])
    assert plan_run({"run_dir": run.path}, []).resumes


def test_the_code_of_packaged_tasks_needs_no_list():
    stored = yaml.safe_load((ROOT / "config/task/metaworld_assembly.yaml").read_bytes())
    assert len(trust.code_in({"task": stored})) > 2
    trust.require_trust({"task": stored})


@pytest.mark.parametrize("opened", ["run", "policy.onnx"])
def test_a_run_that_was_started_here_before_the_list_is_known_with_its_export(receive, opened):
    run = receive(REWARD)
    started(run, (run.path / "config.yaml").stat().st_ctime)
    assert load_config(base=find_policy(Path(opened).absolute()).config).reward.function


def test_a_run_that_begins_now_is_known_without_the_list_but_not_to_another_home(monkeypatch):
    run = RunFolder(Path("run").absolute())
    run.demos.folder.mkdir(parents=True)
    run.begin(load_config(["agent.plugin=theirs.py:name"]))
    trust.list_path().unlink()
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(Path.cwd()))
        with pytest.raises(ConfigError, match="robot-rl trust"):
            plan_run({"run_dir": run.path}, [])
    assert plan_run({"run_dir": run.path}, []).resumes


def test_ones_own_code_runs_where_the_list_cannot_be_written(cli, caplog):
    Path("config").write_text("in the way")
    assert load_config(["agent.plugin=theirs.py:name"]).agent.plugin
    assert "Cannot write" in caplog.text
    assert "XDG_CONFIG_HOME" in cli("trust", "code=other:name", fails=True)["error"]
