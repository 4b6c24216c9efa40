"""The docs' commands and files work, at a small size, and they name every key, topic and page that there is.

Blocks marked `bash` are run. Those marked `sh` need hardware, an installation or ROS's own tools, and are only parsed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, SMALL_AGENT, unique_namespace

from robot_rl.cli.main import COMMANDS
from robot_rl.data.importing.topic_map import TopicMap
from robot_rl.settings.keys import is_known
from robot_rl.settings.loading import load_config, split_paths

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
AGENT = " ".join(key for key in SMALL_AGENT if key.startswith("agent"))
# Each command as the page gives it, with the overrides that make it small.
SHRINK = f"""
robot-rl() {{
  case $1 in
    train) small="{AGENT} stop.robot_minutes=0.05 demo_episodes=2 eval_episodes=1" ;;
    record) small="episodes=1" ;;
    eval | deploy) small="episodes=1 task.max_steps=5" ;;
    cell | doctor) small="namespace={unique_namespace()}" ;;
    *) small="" ;;
  esac
  if [ $1 = cell ]; then exec robot-rl "$@" $small; else command robot-rl "$@" $small; fi
}}
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
ARM="robot=twin"; CAMERAS="camera=wrist"
"""


def blocks(language, name="*"):
    texts = [text for path, text in PAGES.items() if path.match(name)]
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


@pytest.mark.timeout(420)
@pytest.mark.parametrize("page", [path.name for path in PAGES if blocks("bash", path.name)])
def test_the_commands_of_a_page_run_in_order(page, start):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = start("-ec", SHRINK + "".join(blocks("bash", page)), program=["bash"], env=environment)
    assert script.finish(seconds=400)["episodes"] == 1


def test_the_other_commands_use_keys_that_exist():
    lines = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("robot-rl")]
    assert lines
    for _, command, *arguments in map(shlex.split, lines):
        assert command in COMMANDS
        own = ["out", "path", "policy", "run_dir", "demos", "topics", "success", "init", "data", "base"]
        split_paths([each for each in arguments if "=" in each], own)


def test_the_python_example_runs():
    (code,) = blocks("python")
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "(18,) False\n"


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.split()[:2][-1])
def test_each_yaml_example_loads(text, tmp_path):
    keys = yaml.safe_load(text)
    group = "robot" if "kind" in keys else "camera" if "names" in keys else "task"
    rest = "name: example\nreset: {position: [0.5, 0, 0.1]}\n" * (group == "task")
    (tmp_path / "example.yaml").write_text(text + rest)
    config = load_config(["robot=cell", "camera=none", f"{group}={tmp_path}/example.yaml"])
    assert set(keys) <= getattr(config, group).model_fields_set


def test_the_topic_map_loads_and_its_every_entry_is_documented():
    (text,) = blocks("yml", "import.md")
    TopicMap.model_validate(yaml.safe_load(text))
    assert all(f"`{name}`" in PAGES[ROOT / "docs" / "import.md"] for name in TopicMap.model_fields)


def test_every_documented_key_exists():
    text = "\n".join(text for path, text in PAGES.items() if path.stem not in ("benchmarking", "outside")) + "\n"
    tables = re.findall(r"^\| (?:Key|Group) \|.*?\n\n", text, re.MULTILINE | re.DOTALL)
    rows = re.findall(r"^\| (`.*?`) \|", "".join(tables), re.MULTILINE)
    documented = set(re.findall(r"`(.*?)`", " ".join(rows)))
    assert all(map(is_known, documented))


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), f"{path.name}: {target}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], anchor
