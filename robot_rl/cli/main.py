"""`robot-rl`: runs one command, and ends its standard output with one line of JSON."""

import json
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from robot_rl.core import signals
from robot_rl.core.errors import ConfigError, RobotRLError, unknown_choice
from robot_rl.core.extras import explain_import
from robot_rl.core.signals import Quit
from robot_rl.processes.terminal import configure_logging

COMMANDS = (
    "guide",
    "train",
    "offline",
    "tune",
    "learn",
    "fit",
    "record",
    "eval",
    "export",
    "deploy",
    "accept",
    "serve",
    "update",
    "rollback",
    "cell",
    "node",
    "teach",
    "classifier",
    "doctor",
    "conform",
    "data",
    "browse",
    "bench",
    "report",
    "trust",
)
_USAGE = """usage: robot-rl COMMAND [key=value ...]

  guide    from nothing to a skill, on one page       out= robot= camera= teleop= [task=]
  train    learn a task; the same run_dir resumes     task= robot= agent= seed= run_dir= demos= stop.robot_minutes=
           from a policy, old episodes, or a base     init= data= base= hard_part=
  offline  learn from stored episodes alone           data= [data= ...] task= agent= run_dir=
  tune     tune a flow policy's weights on twins      base= out= task= robot= stop.robot_minutes=
  fit      fit the twin's arm to recorded episodes    path= out= task= robot=
  learn    run the learner alone, for a fleet         task= agent= run_dir= init= fleet.key_file= fleet.peers=[..]
  record   record demonstrations                      out= task= robot= episodes=
  eval     score a policy, or several blind           policy= [policy= ...] episodes= seed= out=
           or a base policy alone                     base= task= robot=
  export   pack a policy as one ONNX file             policy= out=
  deploy   run a policy, with no learner              policy= episodes= out= min_success=
  accept   write a skill's acceptance report          policy= out= episodes= min_success=
  serve    keep skills ready for other programs       skills.NAME=POLICY [skills.CHAIN=[NAME,..]] out= namespace=
  update   try a new policy on a served skill         path= policy=
  rollback go back to the policy before it            path=
  cell     run the robot's side alone                 task= robot= camera= namespace=
  node     NAME: run one node of a cell               task= robot= camera= namespace= [--ros-args ...]
  teach    guide the arm, and write a task            out= robot= camera=
  classifier  collect frames, and learn success       out= task= robot= episodes= path= updates= backward=
  doctor   check a running cell, without moving it    task= namespace=
  conform  test an arm's driver; it moves 4 cm        robot=
  data     info: count stored episodes                path=
           import: SERL, LeRobot, rosbag2, Minari     path= out= task= success= topics=
           export: to lerobot or mp4                  path= out= format= like=
           recrop: cut new views from their video     path= out= camera=
           relabel: apply a new reward to them        path= out= reward=
  browse   look through episodes in a browser         path=
  bench    train and score many runs; resumable       tasks=[..] agents=[..] seeds=[..] out= demos= steps= ray=
           where runs are kept, and when each ends    run_dir= until=
  report   tables and figures from bench's results    path= out= against= group= looks= alpha=
  trust    allow code that another's files name       code=

task=, robot=, camera=, teleop= and reward= take a packaged name or a .yaml file.
transport=local runs the twin in lockstep, without ROS. docs/configuration.md lists every key."""
_log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, 1 for a failure, or 2 for a bad argument."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if {"-h", "--help"} & set(arguments):
        print(_USAGE)
        return 0
    signals.catch_stop_signals()
    if os.environ.pop(signals.LAUNCHED, None):
        signals.stop_with_parent()
    configure_logging()
    status = 1
    try:
        result = _run(arguments)
    except (RobotRLError, OSError) as error:
        result, status = {"error": str(error)}, 2 if isinstance(error, ConfigError) else 1
    except Quit:
        result = {"error": "Stopped by a signal."}
    except Exception as error:
        _log.exception("This is a bug in robot_rl:")
        result = {"error": f"{type(error).__name__}: {error}"}
    if "error" in result:
        _log.error("robot-rl: %s", result["error"])
    print(json.dumps(result), flush=True)
    return status if "error" in result else 0


def _run(arguments: list[str]) -> dict[str, Any]:
    if not arguments:
        _log.info(_USAGE)
        raise ConfigError("Name a command.")
    if arguments[0] not in COMMANDS:
        raise unknown_choice("command", arguments[0], COMMANDS)
    try:
        return import_module(f"robot_rl.cli.{arguments[0]}").run(arguments[1:])
    except ImportError as error:
        if not explain_import(error):
            raise
        raise RobotRLError(explain_import(error)) from error
