"""What a critic may know of the twin, and no sensor tells."""

import numpy as np
from numpy.typing import NDArray

from robot_rl.core.episode import PRIVILEGED_SIZE
from robot_rl.twin.simulation import Twin

_BODIES = 3
_UNITS = np.repeat([0.03, 0.2], 3)  # m, rad
_ZOOM = 6.0  # a second copy spreads out the last millimetres
_DELAY_UNIT = 0.1  # s


def privileged_state(twin: Twin) -> NDArray[np.float32]:
    """How this start's arm responds, then the offset from its tool to the first watched bodies, in tool axes."""
    truth, (stiffness, damping, delay) = twin.truth(), twin.arms[0].response
    parts = [np.array([np.log(stiffness), np.log(damping), delay / _DELAY_UNIT])]
    for body in list(truth.bodies.values())[:_BODIES]:
        offset = truth.tool.to_own_axes(truth.tool.offset_to(body)) / _UNITS
        parts += [offset.clip(-5, 5), np.tanh(_ZOOM * offset)]
    known = np.concatenate(parts, dtype=np.float32)
    return np.pad(known, (0, PRIVILEGED_SIZE - len(known)))
