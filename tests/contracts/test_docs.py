"""The docs' examples work, and they name every key, topic and page that there is.

Blocks marked `sh` need hardware, an installation or ROS's own tools, and are only parsed. Those marked `bash` are run
by slow/test_documented_commands.py.
"""

import pkgutil
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from helpers import ROOT
from manual import PAGES, blocks

import robot_rl
from robot_rl.cli.main import COMMANDS
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.settings.keys import is_known
from robot_rl.settings.loading import load_config, split_paths


def test_the_other_commands_use_keys_that_exist():
    lines = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("robot-rl")]
    assert lines
    for _, command, *arguments in map(shlex.split, lines):
        assert command in COMMANDS
        own = ["out", "path", "policy", "run_dir", "demos", "topics", "success", "init", "data", "base", "hard_part"]
        own += ["format", "like"]
        split_paths([each for each in arguments if "=" in each and not each.startswith("skills.")], own)


def test_the_python_example_runs():
    (code,) = [block for block in blocks("python") if "make_env" in block]
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "(18,) False\n"


def test_the_other_python_examples_use_methods_that_exist():
    code = "".join(blocks("python"))
    for variable, kind in (("skills", robot_rl.SkillClient), ("skill", robot_rl.Skill)):
        methods = re.findall(rf"\b{variable}\.(\w+)\(", code)
        assert methods
        assert all(hasattr(kind, method) for method in methods)


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.split()[:2][-1])
def test_each_yaml_example_loads(text, tmp_path):
    keys = yaml.safe_load(text)
    group = "robot" if "kind" in keys else "camera" if "names" in keys else "task"
    rest = "name: example\nreset: {position: [0.5, 0, 0.1]}\n" if group == "task" else ""
    (tmp_path / "example.yaml").write_text(text + rest)
    config = load_config(["robot=cell", "camera=none", f"{group}={tmp_path}/example.yaml"])
    assert set(keys) <= getattr(config, group).model_fields_set


def test_the_topic_map_loads_and_its_every_entry_is_documented():
    (text,) = blocks("yml", "data.md")
    TopicMap.model_validate(yaml.safe_load(text))
    assert all(f"`{name}`" in PAGES[ROOT / "docs" / "data.md"] for name in TopicMap.model_fields)


def test_every_documented_key_exists():
    text = "\n".join(PAGES.values()) + "\n"
    tables = re.findall(r"^\| (?:Key|Group) \|.*?\n\n", text, re.MULTILINE | re.DOTALL)
    rows = re.findall(r"^\| (`.*?`) \|", "".join(tables), re.MULTILINE)
    documented = set(re.findall(r"`(.*?)`", " ".join(rows)))
    assert all(map(is_known, documented))


def test_every_python_name_in_the_docs_and_examples_imports():
    text = "\n".join([*PAGES.values(), *(path.read_text() for path in ROOT.glob("examples/**/*.py"))])
    names = re.findall(r"(?<![\w/.-])robot_rl\.[\w.:]*\w", text)
    for module, imported in re.findall(r"from (robot_rl[\w.]*) import ([\w, ]+)", text):
        names += [f"{module}.{name.strip()}" for name in imported.split(",")]
    assert "robot_rl.RewardInput" in names
    for name in names:
        pkgutil.resolve_name(name)


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), f"{path.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], anchor
