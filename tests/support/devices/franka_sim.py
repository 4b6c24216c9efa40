"""Runs franky-sim on a loopback address of its own, with two habits of a real Franka that it lacks.

`LEAVE_IN_REFLEX` does what a killed client does. `OBSTRUCT_HAND` keeps the hand's next opening from ever ending.
"""

import random
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

LEAVE_IN_REFLEX, OBSTRUCT_HAND = signal.SIGUSR1, signal.SIGUSR2


@contextmanager
def franka_sim():
    """Yields the server's process and the overrides that drive it. Its address is one that it could bind."""
    host = "127." + ".".join(str(random.SystemRandom().randrange(1, 255)) for _ in range(3))
    command = [sys.executable, "-u", __file__, "-s", "mujoco", "--hostname", host]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert any(host in line for line in server.stdout), "franky-sim did not start"
            yield server, ["robot=franka", f"robot.host={host}", "robot.franka.realtime=false"]
        finally:
            server.kill()


def _add_reflex():
    from franky_sim import franka_robot_protocol as protocol
    from franky_sim import franka_robot_server as server

    real = protocol.RobotMode
    server.RobotMode = modes = SimpleNamespace(**real.__members__)
    set_load, recover = protocol.SetLoadCommand.handle, protocol.AutomaticErrorRecoveryCommand.handle

    def set_load_unless_in_reflex(command, robot):
        return command.reply(1) if modes.kIdle == real.kReflex else set_load(command, robot)

    def leave_reflex(command, robot):
        modes.kIdle = real.kIdle
        recover(command, robot)

    protocol.SetLoadCommand.handle = set_load_unless_in_reflex
    protocol.AutomaticErrorRecoveryCommand.handle = leave_reflex
    signal.signal(LEAVE_IN_REFLEX, lambda *_: setattr(modes, "kIdle", real.kReflex))


def _add_obstruction():
    from franky_sim import franka_gripper_protocol as protocol

    move, stop = protocol.GripperMoveCommand.handle, protocol.GripperStopCommand.handle
    obstacles, blocked = [], []

    def move_unless_obstructed(command, hand):
        return blocked.append(command) if obstacles else move(command, hand)

    def stop_and_abort(command, hand):
        obstacles.clear()
        while blocked:
            pending, aborted = blocked.pop(), protocol.GripperCommandStatus.kAborted
            answer = (pending.client_socket, pending.command_type, pending.command_id, aborted)
            pending.send_response(*answer, command_type_struct="H", status_type_struct="H")
        stop(command, hand)

    protocol.GripperMoveCommand.handle, protocol.GripperStopCommand.handle = move_unless_obstructed, stop_and_abort
    signal.signal(OBSTRUCT_HAND, lambda *_: obstacles.append(True))


if __name__ == "__main__":
    from franky_sim.run_server import main

    _add_reflex()
    _add_obstruction()
    main()
