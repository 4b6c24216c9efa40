"""The docs' blocks marked `bash` run, page by page, at a small size."""

import os
import sys
from pathlib import Path

import pytest
from helpers import SMALL_AGENT, unique_namespace
from manual import PAGES, blocks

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


@pytest.mark.timeout(420)
@pytest.mark.parametrize("page", [path.name for path in PAGES if blocks("bash", path.name)])
def test_the_commands_of_a_page_run_in_order(page, start):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = start("-ec", SHRINK + "".join(blocks("bash", page)), program=["bash"], env=environment)
    assert script.finish(seconds=400)["episodes"] == 1
