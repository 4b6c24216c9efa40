"""Checks a running cell. It only listens, so it cannot move the arm."""

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Image, JointState, Joy
from std_msgs.msg import Bool

from robot_rl.core.errors import RobotRLError
from robot_rl.core.pose import norm
from robot_rl.core.settings import describe_differences
from robot_rl.evaluation.findings import Findings
from robot_rl.nodes.client.session import Session
from robot_rl.nodes.common import messages
from robot_rl.nodes.common.listeners import Latest, LatestStatus
from robot_rl.nodes.tools.bridge_checks import BridgeChecks
from robot_rl.nodes.tools.topic_checks import MAX_FORCE_AT_REST, Watched, judge_graph, watch_arm
from robot_rl.processes.discovery import describe_reach
from robot_rl.processes.host_checks import check_host
from robot_rl.settings.config import Config
from robot_rl.settings.hardware import BRIDGED, JOINT_ARMS
from robot_rl.settings.loading import load_config

_DISCOVERY_SECONDS, _SETTLE_SECONDS, _LISTEN_SECONDS = 5.0, 0.5, 3.0
_RATE_SHARE = 0.85  # of the rate asked for: a short count is off by one or two


def examine(session: Session, overrides: Sequence[str]) -> Findings:
    """What `overrides` leave open is taken from the cell's own config."""
    findings = Findings()
    announced, controller = LatestStatus(session, "controller/config"), LatestStatus(session, "controller/state")
    arm_state = Latest(session, DiagnosticStatus, "arm/state")
    session.spin_until(lambda: announced.content, _DISCOVERY_SECONDS)
    if announced.content:
        session.config = load_config(overrides, announced.content, runs_code_of=())
        _compare(Config.model_validate(announced.content), session.config, findings)
    bridged = BridgeChecks(session) if session.config.robot.kind in BRIDGED else None
    arm, views = watch_arm(session), _watch_cameras(session)
    watched = [*arm, *views.values(), *_watch_others(session)]
    session.spin_until(lambda: all(topic.message for topic in watched if topic.needed), _DISCOVERY_SECONDS / 2)
    session.spin_for(_SETTLE_SECONDS)
    since = session.clock.steady()
    session.spin_for(_LISTEN_SECONDS)
    until = session.clock.steady()

    for topic in watched:
        topic.judge(findings, since, until)
    single = [topic.topic for topic in watched if topic.topic not in ("teleop/joy", "joint_states")]
    shared = ["teleop/joy", "joint_states", "command/pose", "command/gripper", "arm/state"]
    shared += _external_topics(session.config)
    if bridge := session.config.robot.bridge:
        single.append(bridge.target)
    judge_graph(session, findings, [*single, "target_pose", "target_gripper"], shared)
    if bridged:
        bridged.judge(findings)
    if session.config.robot.kind in JOINT_ARMS:
        from robot_rl.nodes.tools.joint_checks import judge_joint_arm

        judge_joint_arm(session, findings, cell_runs=bool(arm_state.message))
    _judge_controller(controller, session, findings)
    if arm_state.message:
        fault = messages.to_fault(arm_state.message)
        findings.add("arm", not fault, fault or "no fault", "Remove the cause, then call arm/recover.")
    if arm[2].message:
        force = norm(messages.to_wrench(arm[2].message)[:3])
        fix = "If the tool touches nothing, correct the payload, then call arm/tare."
        findings.add("force", force < MAX_FORCE_AT_REST, f"{force:.1f} N", fix, needed=False)
    for name, topic in views.items():
        if topic.message:
            _judge_image(name, topic.message, session.config, findings)
    check_host(session.config, findings)
    return findings


def _compare(cell: Config, asked: Config, findings: Findings) -> None:
    changes = {**cell.spec.differences(asked.spec), **cell.task.differences(asked.task)}
    detail = describe_differences(changes)
    fix = "Give the cell and this command the same task= and camera=."
    findings.add("task", not changes, detail or f"the cell runs {cell.task.name}", fix)


def _watch_cameras(session: Session) -> dict[str, Watched]:
    config, fix = session.config, "Check the camera's cable and camera.sources. The cell's log names the cause."
    rate, gap = _RATE_SHARE * config.task.rate_hz, max(config.camera.timeout, 2 * config.spec.period)
    return {
        name: Watched(f"camera/{name}/image_raw", Image, rate, gap, fix).listen(session) for name in config.camera.names
    }


def _watch_others(session: Session) -> list[Watched]:
    config, teleop = session.config, session.config.teleop
    fix, needed = "Plug in the teleop device, or start its node.", teleop.has_node or teleop.kind == "external"
    others = [Watched("teleop/joy", Joy, 2 / teleop.timeout, teleop.timeout, fix, needed=needed)]
    if "sensor" in config.reward_sources:
        fix = "Start your sensor's node, or choose another reward=."
        names = ["success", "success/backward"] if config.task.two_way else ["success"]
        others += [Watched(name, Bool, 2.0, 1.0, fix) for name in names]
    if config.task.moves_gripper:
        others.append(Watched("gripper/joint_states", JointState, 2.0, 1.0, "Check robot.gripper and its driver."))
    return [topic.listen(session) for topic in others]


def _external_topics(config: Config) -> list[str]:
    """The topics of other drivers that the cell reads."""
    bridge = config.robot.bridge
    topics = [config.teleop.topic, *(source.topic for source in config.camera.used_sources.values())]
    return [topic for topic in (*topics, *((bridge.pose, bridge.wrench) if bridge else ())) if topic]


def _judge_controller(controller: LatestStatus, session: Session, findings: Findings) -> None:
    if controller.age > 1.0:
        fix = "Start the cell with robot-rl cell, and give both commands the same namespace= and ROS_DOMAIN_ID."
        fix += session.cells_elsewhere() or f" {describe_reach()}"
        findings.add("controller", False, f"none answers in {session.job.namespace}", fix)
    else:
        mode, reason = controller.content["mode"], controller.content["reason"]
        fix = "Remove the cause, then call controller/resume." if reason else "Start the arm's node."
        findings.add("controller", mode not in ("stopped", "waiting"), f"{mode}: {reason}" if reason else mode, fix)


def _judge_image(name: str, message: Image, config: Config, findings: Findings) -> None:
    try:
        brightness = messages.to_image(message, name, config.spec.cameras[name]).mean()
    except RobotRLError as error:
        findings.add(f"{name} image", False, str(error), "Publish the size of camera.size, as rgb8.")
    else:
        fix = "Check the lens cap, the light and the source's exposure_us."
        findings.add(f"{name} image", 10 < brightness < 245, f"mean brightness {brightness:.0f}", fix, needed=False)
