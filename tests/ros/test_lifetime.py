"""How commands end, and who may take over from them."""

import os
import signal

import pytest
from helpers import POINT_ARM, ROBOT_RL, SMALL_AGENT, WITH_PLUGINS, alive, unique_namespace, wait_for
from probe import probing

from robot_rl.cli.launch import LAUNCHED
from robot_rl.runs.run_folder import RunFolder

ARM = [*POINT_ARM, "robot.attended=false", "camera=none", "teleop=none"]
TRAIN = ["train", *ARM, "agent=sac", *SMALL_AGENT, "task.max_steps=10", "run_dir=run"]


@pytest.mark.parametrize("how", ["SIGTERM", "its launcher ends"])
def test_a_script_stops_a_run_as_cleanly_as_ctrl_c(start, tmp_path, how):
    # `ros2 launch` ends on SIGTERM and passes nothing on, as this shell does.
    launcher = ["sh", "-c", '"$0" "$@" & wait', ROBOT_RL] if how != "SIGTERM" else [ROBOT_RL]
    command = start(*TRAIN, f"namespace={unique_namespace()}", program=launcher, env=WITH_PLUGINS | {LAUNCHED: "1"})
    run = RunFolder(tmp_path / "run")
    with probing(command.namespace) as probe:
        probe.expect(lambda: probe.learner.content.get("updates"))
    command.process.terminate()
    wait_for((run.path / "summary.json").exists)
    wait_for(lambda: "stopped_by" in command.output)
    assert command.result["stopped_by"] == "signal"
    assert command.result["updates"] == run.saved_updates() > 0
    assert command.result["episodes"] == len(run.episodes.paths())
    assert not any(map(alive, command.nodes.values()))
    assert "Traceback" not in command.log


def test_an_exception_in_the_learner_is_named_and_leaves_nothing_behind(start, tmp_path):
    broken = ["agent.plugin=broken_agent:BrokenAgent", "recovery.restarts=1", f"namespace={unique_namespace()}"]
    command = start(*TRAIN, *broken, env=WITH_PLUGINS)
    assert command.process.wait(120) == 1
    assert "The learner node crashed with ZeroDivisionError" in command.result["error"]
    assert command.log.count("The learner node ended with status 1. It restarts") == 1
    assert not any(alive(command.pid_of(name)) for name in command.nodes)
    assert RunFolder(tmp_path / "run").episodes.episodes()


def test_a_node_that_hangs_as_it_closes_does_not_outlive_a_killed_command(start):
    cell = start("cell", *ARM, "robot.driver=plugins:StuckArm", f"namespace={unique_namespace()}", env=WITH_PLUGINS)
    with probing(cell.namespace) as probe:
        probe.expect(lambda: probe.pose.message)
    cell.process.kill()
    wait_for(lambda: not any(map(alive, cell.nodes.values())))


def test_a_new_actor_takes_over_a_cell_from_a_frozen_one(start):
    namespace = f"namespace={unique_namespace()}"
    start("cell", *ARM, namespace, env=WITH_PLUGINS)
    joined = [*TRAIN[:1], *TRAIN[3:-1], "robot=cell", namespace, "recovery.frozen_seconds=3600"]
    first = start(*joined, "run_dir=first")
    with probing(first.namespace) as probe:
        probe.expect_mode("command")
        frozen_run = probe.actor.content["run_id"]
        os.kill(first.nodes["actor"], signal.SIGSTOP)
        try:
            probe.expect_mode("hold")
            start(*joined, "run_dir=second")
            probe.expect(lambda: probe.actor.content["run_id"] != frozen_run)
            probe.expect_mode("command")
        finally:
            first.process.kill()
            os.kill(first.nodes["actor"], signal.SIGKILL)
