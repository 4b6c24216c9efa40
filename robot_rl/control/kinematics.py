"""The joints between an arm's base and its tool, from a URDF, by Pinocchio."""

import math
from collections.abc import Iterator

import numpy as np
import pinocchio

from robot_rl.control.urdf import find_links, parse_urdf
from robot_rl.core.errors import ConfigError
from robot_rl.core.pose import Array, Pose, limit_norm, norm

# Below these singular values (m/rad, rad/rad) a direction is near a singularity, and motion along it fades out.
_LEAST_LEVER, _LEAST_TURN = 0.02, 0.1
_SEARCH_STARTS, _SEARCH_STEPS, _SEARCH_STEP = 20, 80, 0.3  # rad
_FOUND = 1e-6  # m


class Chain:
    """Joint vectors are (n,) in the order of `names`, in rad, or in m for a slide. Poses are in the base's frame."""

    def __init__(self, urdf: str, base: str, tool: str, source: str = "the URDF") -> None:
        """`base` and `tool` are links. Raises `ConfigError`, which names `source`."""
        robot = parse_urdf(urdf, source)
        self.urdf = urdf
        self.links = find_links(robot, {f"base link in {source}": base, f"tool link in {source}": tool})
        try:
            self._model = model = pinocchio.buildModelFromXML(urdf)
        except (ValueError, RuntimeError) as error:
            raise ConfigError(f"{source} is no valid URDF. The parser's reason is printed above.") from error
        self._data, self._neutral = model.createData(), pinocchio.neutral(model)
        base_id, self._tool = self._frame(base), self._frame(tool)
        before, joints = (list(model.supports[model.frames[each].parentJoint]) for each in (base_id, self._tool))
        if joints[: len(before)] != before or joints == before:
            raise ConfigError(f"In {source}, no chain of joints leads from the link '{base}' to '{tool}'.")
        joints = joints[len(before) :]
        self.names = [model.names[joint] for joint in joints]
        elements = {joint.get("name"): joint for joint in robot.findall("joint")}
        for name, joint in zip(self.names, joints, strict=True):
            if model.joints[joint].nv != 1 or elements[name].find("mimic") is not None:
                raise ConfigError(f"In {source}, '{name}' between '{base}' and '{tool}' is no plain hinge or slide.")
        self._dofs, places = (np.array([getattr(model.joints[j], key) for j in joints]) for key in ("idx_v", "idx_q"))
        endless = np.array([model.joints[joint].nq == 2 for joint in joints])
        self.low = np.where(endless, -math.inf, model.lowerPositionLimit[places])
        self.high = np.where(endless, math.inf, model.upperPositionLimit[places])
        for name in np.array(self.names)[self.low >= self.high]:
            raise ConfigError(f"In {source}, the joint '{name}' has no range: its lower limit is not below its upper.")
        # Exporters write 0 for a limit that nobody gave them.
        self.max_speed, self.max_effort = (
            np.where(limit[self._dofs] > 0, limit[self._dofs], math.inf)
            for limit in (model.velocityLimit, model.effortLimit)
        )
        pinocchio.framesForwardKinematics(model, self._data, self._neutral)
        self._from_root = self._data.oMf[base_id].inverse()
        self._base_axes = self._from_root.rotation.copy()

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self.names, zip(self.low.tolist(), self.high.tolist(), strict=True), strict=True))

    def narrow(self, low: Array, high: Array) -> None:
        """Keep within these limits too."""
        self.low, self.high = np.maximum(self.low, low), np.minimum(self.high, high)

    def fixed_to_tool(self, link: str) -> Pose | None:
        """Its pose in the tool's frame, or None if a joint lies between them."""
        tool, other = (self._model.frames[each] for each in (self._tool, self._frame(link)))
        return _pose(tool.placement.inverse() * other.placement) if tool.parentJoint == other.parentJoint else None

    def locate_links(self, joints: Array) -> dict[str, Pose]:
        pinocchio.framesForwardKinematics(self._model, self._data, self._configuration(joints))
        return {link: _pose(self._from_root * self._data.oMf[self._frame(link)]) for link in self.links}

    def locate(self, joints: Array) -> tuple[Pose, Array]:
        """The tool's pose, and the (6, n) Jacobian of its twist in base axes, linear first."""
        model, data, aligned = self._model, self._data, pinocchio.LOCAL_WORLD_ALIGNED
        jacobian = pinocchio.computeFrameJacobian(model, data, self._configuration(joints), self._tool, aligned)
        pose = _pose(self._from_root * pinocchio.updateFramePlacement(model, data, self._tool))
        halves = jacobian.reshape(2, 3, -1)[:, :, self._dofs]
        return pose, (self._base_axes @ halves).reshape(6, -1)

    def gravity(self, joints: Array) -> Array:
        """The torques (Nm) that hold the links up, if the URDF's root stands level."""
        return pinocchio.computeGeneralizedGravity(self._model, self._data, self._configuration(joints))[self._dofs]

    def step(self, joints: Array, jacobian: Array, offset: Array, preferred: Array | None = None) -> Array:
        """The change of `joints` that moves the tool by a small (6,) `offset`, as far as their limits allow.

        The position comes first, then the orientation, then the `preferred` change. So an arm with five joints gives
        up a turn, and never its path.
        """
        free = np.ones(len(joints), bool)
        while True:
            change = _by_priority(jacobian * free, offset, None if preferred is None else preferred * free) * free
            blocked = ((joints + change < self.low) & (change < 0)) | ((joints + change > self.high) & (change > 0))
            if not blocked.any():
                return change
            free &= ~blocked

    def solve(self, pose: Pose, near: Array, max_turn: float) -> Array | None:
        """Joints that put the tool at `pose`, to within `max_turn` rad. The search begins at `near`."""
        for joints in self._starts(near):
            for _ in range(_SEARCH_STEPS):
                here, jacobian = self.locate(joints)
                offset = here.offset_to(pose)
                change = self.step(joints, jacobian, np.append(limit_norm(offset[:3], 0.05), offset[3:] / 2))
                if norm(offset[:3]) < _FOUND and norm(change) < _FOUND:
                    break
                joints = joints + limit_norm(change, _SEARCH_STEP)
            if norm(offset[:3]) < 100 * _FOUND and norm(offset[3:]) <= max_turn:
                return joints
        return None

    def _frame(self, link: str) -> int:
        return self._model.getFrameId(link, pinocchio.FrameType.BODY)

    def _starts(self, near: Array) -> Iterator[Array]:
        yield near.clip(self.low, self.high)
        rng = np.random.default_rng(0)
        for spread in np.linspace(0.3, math.pi, _SEARCH_STARTS):
            yield (near + rng.uniform(-spread, spread, len(near))).clip(self.low, self.high)

    def _configuration(self, joints: Array) -> Array:
        """Pinocchio stores an endless joint as its cosine and sine. Joints outside the chain stay at zero."""
        whole = np.zeros(self._model.nv)
        whole[self._dofs] = joints
        return pinocchio.integrate(self._model, self._neutral, whole)


def _pose(placement: pinocchio.SE3) -> Pose:
    values = pinocchio.SE3ToXYZQUAT(placement)
    return Pose(values[:3], values[3:])


def _by_priority(jacobian: Array, offset: Array, preferred: Array | None) -> Array:
    change, spare = np.zeros(jacobian.shape[1]), np.eye(jacobian.shape[1])
    for half, least in ((slice(0, 3), _LEAST_LEVER), (slice(3, 6), _LEAST_TURN)):
        left, values, right = np.linalg.svd(jacobian[half] @ spare, full_matrices=False)
        still_to_go = offset[half] - jacobian[half] @ change
        change += (still_to_go @ left * values / np.maximum(values, least) ** 2) @ right
        used = right[values > 1e-6]
        spare = spare - used.T @ used
    return change if preferred is None else change + spare @ preferred
