"""The gains of CRISP's or FZI's controller, which are parameters of its node."""

import math
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python

from robot_rl.core.errors import DeviceError
from robot_rl.core.spec import Gains
from robot_rl.nodes.common.base import JobNode
from robot_rl.nodes.devices.pending import PendingCall

# Each controller's parameters, and the field of `Gains` behind each. FZI's has no damping and no clip.
_PARAMETERS = {
    "crisp": {
        "task.k_pos_{}": "stiffness",
        "task.d_pos_{}": "damping",
        "task.k_rot_{}": "rotation_stiffness",
        "task.d_rot_{}": "rotation_damping",
        "task.error_clip.{}": "clip",
        "task.error_clip.r{}": "rotation_clip",
    },
    "ur": {"stiffness.trans_{}": "stiffness", "stiffness.rot_{}": "rotation_stiffness"},
}
# CRISP accepts a stiffness above its caps, and then cuts it. FZI's stiffness multiplies its `pd_gains`, so the one
# that it was started with is the most that is known to be stable.
_CAPS = {
    "crisp": {
        "variable_max_stiffness.translational": "stiffness",
        "variable_max_stiffness.rotational": "rotation_stiffness",
    },
    "ur": {name.format(axis): field for name, field in _PARAMETERS["ur"].items() for axis in "xyz"},
}
CAP_FIXES = {
    "crisp": "Raise that parameter in CRISP's config (to 100 Nm/rad at most), "
    "or lower the stiffness in task.gains and widen its clip to keep the force.",
    "ur": "Lower the stiffness in task.gains, or tune FZI's pd_gains for a higher one and give it that in its config.",
}


class ControllerGains:
    """Create it before the node's subscriptions, as `JobNode.call` explains."""

    def __init__(self, node: JobNode) -> None:
        robot = node.config.robot
        assert robot.bridge
        self._node, self._kind, self._controller = node, robot.kind, robot.bridge.controller
        self._getter = node.create_client(GetParameters, f"{self._controller}/get_parameters")
        self._setter = node.create_client(SetParameters, f"{self._controller}/set_parameters")
        self._caps: dict[str, float] = {}
        self._pending: PendingCall | None = None

    def missing(self) -> list[str]:
        return [] if self._getter.service_is_ready() and self._setter.service_is_ready() else [self._controller]

    def read_caps(self) -> None:
        """Once, before any `set`. An older CRISP has none, and answers with no value or an unset one."""
        names = list(_CAPS[self._kind])
        reply = self._node.call_until_answered(self._getter, GetParameters.Request(names=names))
        values = zip(names, map(parameter_value_to_python, reply.values), strict=False)
        self._caps = {name: float(value) for name, value in values if value is not None}

    def excess(self, gains: Gains) -> str:
        """What the controller would not realise of `gains`; empty if all is well."""
        above = {
            field: f"{field} {getattr(gains, field):g} is above {self._controller}'s {name} of {self._caps[name]:g}"
            for name, field in reversed(_CAPS[self._kind].items())
            if getattr(gains, field) > self._caps.get(name, math.inf)
        }
        return ", and ".join(reversed(above.values()))

    def task_excess(self) -> str:
        """`excess` for the gains of the task and of its resets."""
        task = self._node.config.task
        for key, gains in {"task.gains": task.gains, "task.reset.gains": task.reset.gains}.items():
            if gains and (excess := self.excess(gains)):
                return f"In {key}, {excess}"
        return ""

    def set(self, gains: Gains) -> None:
        """It does not wait: `check` tells how it went."""
        if excess := self.excess(gains):
            raise DeviceError(f"The {excess}. {CAP_FIXES[self._kind]}")
        fields = _PARAMETERS[self._kind].items()
        self._send({name.format(axis): getattr(gains, field) for name, field in fields for axis in "xyz"})

    def check(self) -> None:
        """Raises `DeviceError` once if the last gains were not taken."""
        if self._pending and self._pending.over:
            reply, self._pending = self._pending.reply, None
            refusals = [result.reason for result in reply.results if not result.successful] if reply else ["no answer"]
            if refusals:
                raise DeviceError(f"{self._controller} did not take the gains: {refusals[0]}")

    def restore(self) -> None:
        """Give FZI's its own stiffness back, which the next start takes for the cap."""
        if self._kind == "ur" and self._caps:
            self._send(self._caps).wait()

    def _send(self, values: dict[str, Any]) -> PendingCall:
        parameters = [Parameter(name, value=float(value)).to_parameter_msg() for name, value in values.items()]
        self._pending = PendingCall(self._node, self._setter, SetParameters.Request(parameters=parameters))
        return self._pending
