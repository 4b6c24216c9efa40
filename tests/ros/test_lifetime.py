"""How commands end, and who may take over from them."""

import os
import signal

from helpers import PATIENT, POINT_ARM, ROBOT_RL, SMALL_AGENT, WITH_PLUGINS, alive, unique_namespace, wait_for
from probe import probing, swaying

from robot_rl.core.signals import LAUNCHED
from robot_rl.runs.run_folder import RunFolder

ARM = [*POINT_ARM, "robot.attended=false", "camera=none", "teleop=none", *PATIENT]
TRAIN = ["train", *ARM, "agent=sac", *SMALL_AGENT, "task.max_steps=10", "run_dir=run"]


def test_a_launcher_that_ends_stops_its_run_as_cleanly_as_ctrl_c(start, tmp_path):
    # `ros2 launch` ends on SIGTERM and passes nothing on, as this shell does.
    launcher = ["sh", "-c", '"$0" "$@" & wait', ROBOT_RL]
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


def test_a_new_actor_takes_over_a_cell_from_a_frozen_one_and_no_node_outlives_a_killed_cell(start):
    namespace = unique_namespace()
    # This driver hangs as it closes.
    cell = start("cell", *ARM, "robot.driver=plugins:StuckArm", f"namespace={namespace}", env=WITH_PLUGINS)
    record = ["record", *ARM[2:], "robot=cell", "teleop=external", "reward=button", f"namespace={namespace}"]
    first = start(*record, "recovery.frozen_seconds=3600", "out=first")
    with swaying(namespace) as probe:
        probe.expect_mode("command")
        os.kill(first.nodes["actor"], signal.SIGSTOP)
        try:
            probe.expect_mode("hold")
            held_at = probe.clock.stamp()
            start(*record, "out=second")
            probe.expect(lambda: probe.actor.content["stamp"] > held_at)
            probe.expect_mode("command")
        finally:
            first.process.kill()
            os.kill(first.nodes["actor"], signal.SIGKILL)
    cell.process.kill()
    wait_for(lambda: not any(map(alive, cell.nodes.values())))
