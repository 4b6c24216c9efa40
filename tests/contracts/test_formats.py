"""Files that a release wrote must open in every later one. Never regenerate a fixture: add one for a new version."""

import json
import shutil

import pytest
from helpers import ROOT

from robot_rl.data import container, exported
from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.policies import load_policy

FIXTURES = sorted((ROOT / "tests" / "formats").iterdir(), key=lambda path: int(path.name))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_its_policies_give_the_actions_that_they_gave(stored):
    (demo,) = EpisodeStore(stored / "run" / "demos").episodes()
    observation = {name: array[0] for name, array in demo.load().observations.items()}
    for path in (stored / "run" / "policy.safetensors", stored / "policy.onnx"):
        assert load_policy(path).act(observation) == pytest.approx(
            json.loads((stored / "action.json").read_text()), abs=1e-5
        )


def test_its_run_resumes_and_its_export_runs(stored, cli):
    before = cli("data", "info", f"path={stored}/run")
    resumed = cli("train", f"run_dir={stored}/run", "stop.robot_minutes=0.05", "eval_episodes=0")
    assert resumed["episodes"] > before["episodes"] - before["demos"] > 0
    assert cli("eval", f"policy={stored}/policy.onnx", "episodes=1")["episodes"] == 1


@pytest.fixture
def newer(tmp_path, monkeypatch):
    """The latest fixture, with each file written again under the next version."""
    folder, version = shutil.copytree(FIXTURES[-1], tmp_path / "newer"), container.FORMAT_VERSION + 1
    kinds = ("episode", "policy", "checkpoint")
    contents = {path: container.unpack(path.read_bytes(), *kinds) for path in folder.rglob("*.safetensors")}
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", version)
        for path, content in contents.items():
            path.write_bytes(container.pack(content.kind, content.header, content.arrays)[1])
    header, model = exported.read(folder / "policy.onnx")
    (folder / "policy.onnx").write_bytes(exported.pack(model, header.model_copy(update={"format_version": version})))
    record = json.loads((folder / "run" / "run.json").read_text())
    (folder / "run" / "run.json").write_text(json.dumps(record | {"format_version": version}))
    return folder


def test_every_version_has_a_fixture():
    versions = [json.loads((path / "run" / "run.json").read_text())["format_version"] for path in FIXTURES]
    assert versions == [int(path.name) for path in FIXTURES] == list(range(1, container.FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("data info path={}/run/demos", "run/demos/demo-"),
        ("train task=reach transport=local demos={}/run/demos", "run/demos/demo-"),
        ("data info path={}/run", "run/"),
        ("train run_dir={}/run", "run/run.json"),
        ("eval policy={}/run", "run/"),
        ("export policy={}/run out=policy.onnx", "run/"),
        ("eval policy={}/policy.onnx", "policy.onnx"),
        ("deploy policy={}/policy.onnx", "policy.onnx"),
    ],
)
def test_a_file_of_a_newer_version_is_refused_by_name_and_left_alone(newer, cli, command, file):
    def contents():
        return {path: path.read_bytes() for path in newer.parent.rglob("*") if path.is_file()}

    before, version = contents(), container.FORMAT_VERSION
    error = cli(*(word.format(newer) for word in command.split()), fails=True)["error"]
    assert f"Cannot read {newer}/{file}" in error
    assert f"version {version + 1}, newer than {version}; upgrade robot_rl" in error
    assert contents() == before
