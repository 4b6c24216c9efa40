"""Stops that only a person may end, through real nodes, real signals and a real terminal."""

import os
import re
import signal
import sys
import termios
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import PATIENT, POINT_ARM, ROBOT_RL, WITH_PLUGINS, alive, unique_namespace, wait_for
from probe import swaying

from robot_rl.control.interruptions import STALL_SECONDS
from robot_rl.core.errors import RobotError

RECORD = ["record", "camera=none", "teleop=external", "episodes=100", "task.max_steps=2000", "out=demos", *PATIENT]
# As a shell starts a job: in a process group of its own, or the kernel would drop its SIGTSTP.
AS_A_JOB = [sys.executable, "-c", "import os, sys; os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])", ROBOT_RL]


def expect_held_until_confirmed(probe):
    probe.expect(lambda: probe.actor.content["phase"] == "needs_confirm" and probe.controller.content["needs_person"])
    probe.spin_for(0.4)
    held = probe.position
    assert not probe.spin_until(lambda: probe.controller.content["mode"] != "stopped", 1.0)
    np.testing.assert_allclose(probe.position, held, atol=1e-3)
    probe.ask("operator/confirm")
    probe.expect_mode("command")


def replace(command, probe, node):
    """Kill a node, and wait until its successor is heard."""
    status, pid = getattr(probe, node), command.pid_of(node)
    os.kill(pid, signal.SIGKILL)
    probe.expect(lambda: command.pid_of(node) != pid)
    probe.spin_for(0.2)
    heard_at = status.heard_at
    probe.expect(lambda: status.heard_at > heard_at)


def test_neither_a_returning_device_nor_a_restart_nor_fg_ends_a_persons_stop(start):
    namespace = unique_namespace()
    command = start(*RECORD, "task=reach", "reward=button", f"namespace={namespace}", program=AS_A_JOB)
    with swaying(namespace) as probe:
        probe.expect_mode("command")
        probe.stick.cancel()
        probe.expect(lambda: "teleop/joy" in probe.controller.content["reason"])
        probe.ask("controller/stop")
        probe.stick.reset()
        expect_held_until_confirmed(probe)

        probe.ask("controller/stop")
        for node in ("controller", "actor"):
            replace(command, probe, node)
        expect_held_until_confirmed(probe)

        command.process.send_signal(signal.SIGTSTP)
        try:
            probe.expect(lambda: "Ctrl-Z" in probe.controller.content["reason"])
            with pytest.raises(RobotError, match="suspended"):
                probe.ask("controller/resume")
        finally:
            command.process.send_signal(signal.SIGCONT)
        expect_held_until_confirmed(probe)

        probe.ask("operator/pause")
        replace(command, probe, "actor")
        probe.expect_phase("paused")


def test_an_attended_arm_waits_after_a_stall_of_the_actor_or_the_reset(start):
    namespace = unique_namespace()
    command = start(*RECORD, *POINT_ARM, "reward=button", f"namespace={namespace}", env=WITH_PLUGINS)

    @contextmanager
    def frozen(node):
        os.kill(command.pid_of(node), signal.SIGSTOP)
        try:
            yield
            probe.spin_for(STALL_SECONDS + 0.7)
            assert (node, f"/{namespace}") in probe.get_node_names_and_namespaces(), "one that is dropped may stay deaf"
        finally:
            os.kill(command.pid_of(node), signal.SIGCONT)

    with swaying(namespace) as probe:
        probe.expect_phase("needs_start")
        probe.ask("operator/start")
        probe.expect_mode("command")
        with frozen("actor"):
            pass
        expect_held_until_confirmed(probe)
        with frozen("reset"):
            probe.ask("operator/discard")
        expect_held_until_confirmed(probe)


def test_a_terminal_that_takes_no_output_blocks_no_node_and_no_signal(start):
    namespace, (screen, terminal) = unique_namespace(), os.openpty()
    on_terminal = ["sh", "-c", f'exec "$0" "$@" 2>{os.ttyname(terminal)}', ROBOT_RL]
    arguments = [*RECORD, *POINT_ARM, "robot.attended=false", "reward=button", f"namespace={namespace}"]
    start_line, command = b"", start(*arguments, program=on_terminal, env=WITH_PLUGINS)
    try:
        with swaying(namespace) as probe:
            probe.expect_mode("command")
            while not (listed := re.search(rb"process ids: (.*)\n", start_line)):
                start_line += os.read(screen, 4096)
            pids = {name: int(pid) for name, pid in re.findall(r"(\w+) (\d+)", listed[1].decode())}
            termios.tcflow(terminal, termios.TCOOFF)  # what Ctrl-S does
            steps = probe.actor.content["episode"]["steps"]
            probe.expect(lambda: probe.actor.content["episode"]["steps"] > steps + 20, 20)
            os.kill(pids["reset"], signal.SIGKILL)  # which the supervisor has to log
            wait_for(lambda: not os.path.exists(f"/proc/{pids['reset']}"))
            command.process.terminate()
            wait_for(lambda: not any(map(alive, pids.values())))
        assert command.process.wait(20) == 0
    finally:
        os.close(terminal)
        os.close(screen)
