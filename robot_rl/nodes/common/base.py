"""What every node shares: QoS, clocks, diagnostics, service calls, and its process's life."""

import contextlib
import json
import logging
import math
import os
import sys
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from robot_rl.core import signals
from robot_rl.core.errors import RobotError, RobotRLError
from robot_rl.core.extras import explain_import
from robot_rl.core.signals import Quit
from robot_rl.nodes.common import fast_dds, messages
from robot_rl.processes import node_process
from robot_rl.processes.discovery import discovery_variables
from robot_rl.processes.job import Job
from robot_rl.processes.supervisor import JOB_FILE
from robot_rl.processes.terminal import configure_logging
from robot_rl.processes.unblocked_output import unblocked

try:
    # Receiving a message costs a sixth of what it does with the default executor.
    from rclpy.experimental import EventsExecutor as FastExecutor
except ImportError:
    FastExecutor = SingleThreadedExecutor

SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
JOY = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # several sources share the topic
RELIABLE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
START_SEED = "start_seed"
"""The parameter that fixes where the next reset starts."""

_SERVICE_SECONDS, _REPEAT_SECONDS = 5.0, 1.0
_open_nodes: "weakref.WeakSet[JobNode]" = weakref.WeakSet()
_log = logging.getLogger("robot_rl.nodes")


class SystemClock:
    """Stamps are the system's time, as ROS's are without `use_sim_time`."""

    steady = staticmethod(time.monotonic)
    stamp = staticmethod(time.time)


class JobNode(Node):
    """A node in its job's namespace, with an executor of its own that only its owner spins."""

    def __init__(self, name: str, job: Job, context: Any, seeded: bool = False, executor: Any = FastExecutor) -> None:
        """A `seeded` node has the `start_seed` parameter."""
        super().__init__(
            name, context=context, namespace=job.namespace, enable_rosout=False, start_parameter_services=seeded
        )
        self.job, self.config, self.clock = job, job.config, SystemClock()
        self._own_executor = executor(context=context)
        self._own_executor.add_node(self)
        _open_nodes.add(self)
        if seeded:
            self.declare_parameter(START_SEED, job.config.seed)
        if not name.startswith("_"):
            self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
            self.create_timer(1.0, self._diagnostics_callback)

    def problem(self) -> str:
        """What `/diagnostics` should warn of; empty when all is well."""
        return ""

    def run(self) -> dict[str, Any]:
        """Work until a signal comes, and return the node's part of the result."""
        while not signals.stop_requested():
            self.spin(0.1)
        return {}

    def spin(self, seconds: float) -> None:
        """Run one callback, or wait up to `seconds` for one."""
        self._own_executor.spin_once(timeout_sec=seconds)

    def spin_until(self, done: Callable[[], object], seconds: float) -> bool:
        """Spin until `done`, and say whether that came within `seconds`."""
        deadline = time.monotonic() + seconds
        while not done():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self.spin(min(left, 0.02))
        return True

    def take_newest(self) -> None:
        """Run one callback for each subscription that has a message, without waiting."""
        for _ in range(len([*self.subscriptions, *self.clients]) + 1):
            self.spin(0)

    def spin_for(self, seconds: float) -> None:
        self.spin_until(lambda: False, seconds)

    def offer(self, name: str, action: Callable[[], str | None]) -> None:
        """Serve a Trigger. A `RobotError` from `action` becomes a refusal."""

        def callback(request: Any, response: Any) -> Any:
            try:
                response.message, response.success = action() or "", True
            except RobotError as error:
                response.message, response.success = str(error), False
            return response

        self.create_service(Trigger, name, callback)

    def call(
        self, client: Any, request: Any, seconds: float = _SERVICE_SECONDS, watch: Callable[[], object] = lambda: None
    ) -> Any:
        """Call a service once and spin until its reply, calling `watch` meanwhile. Raises `RobotError` if late.

        A server drops its reply to a client that it has not discovered yet, and `service_is_ready` does not tell.
        But it discovers a process's readers in the order of their creation. So create the client first, and call it
        only after something from the server's process has reached a later subscription or client.
        """
        if self.spin_until(client.service_is_ready, _SERVICE_SECONDS):
            future = client.call_async(request)
            try:
                if self.spin_until(lambda: future.done() or watch(), seconds):
                    return future.result()
            finally:
                if not future.done():
                    client.remove_pending_request(future)
        raise self.no_answer(client)

    def call_until_answered(self, client: Any, request: Any, seconds: float = _SERVICE_SECONDS) -> Any:
        """`call` for a request that does no harm twice. It repeats it, so the client may be new."""
        futures: list[Any] = []
        try:
            if self.spin_until(client.service_is_ready, seconds):
                for _ in range(math.ceil(seconds / _REPEAT_SECONDS)):
                    futures.append(client.call_async(request))
                    if self.spin_until(lambda: any(future.done() for future in futures), _REPEAT_SECONDS):
                        return next(future for future in futures if future.done()).result()
        finally:
            for future in futures:
                if not future.done():
                    client.remove_pending_request(future)
        raise self.no_answer(client)

    def trigger(
        self, client: Any, seconds: float = _SERVICE_SECONDS, watch: Callable[[], object] = lambda: None
    ) -> None:
        """Call a Trigger. Raises `RobotError` with its message if it refuses."""
        reply = self.call(client, Trigger.Request(), seconds, watch)
        if not reply.success:
            raise RobotError(reply.message)

    def send_seed(self, client: Any, seed: int) -> None:
        """Set another node's `start_seed` through its `set_parameters` client."""
        request = SetParameters.Request(parameters=[Parameter(START_SEED, value=seed).to_parameter_msg()])
        (result,) = self.call_until_answered(client, request).results
        if not result.successful:
            raise RobotError(f"{client.srv_name} refused {START_SEED}: {result.reason}")

    def take_seed(self) -> int:
        """This node's `start_seed`. It then moves on, so that resets differ when nobody sets it."""
        seed = self.get_parameter(START_SEED).value % (1 << 62)
        self.set_parameters([Parameter(START_SEED, value=seed + 1)])
        return seed

    def cells_elsewhere(self) -> str:
        """A sentence to append, which names the other namespaces in which a controller runs."""
        nodes = self.get_node_names_and_namespaces()
        found = sorted({space for name, space in nodes if name == "controller" and space != self.job.namespace})
        return f" A cell runs in namespace={' and in namespace='.join(found)}." if found else ""

    def close(self) -> None:
        self._own_executor.shutdown()
        if [node for node in _open_nodes if node.context is self.context] == [self]:
            fast_dds.stop_discovering(self)
        _open_nodes.discard(self)
        self.destroy_node()

    def no_answer(self, client: Any) -> RobotError:
        return RobotError(f"The service {self.resolve_service_name(client.srv_name)} did not answer.")

    def _diagnostics_callback(self) -> None:
        node_process.beat()
        name = self.get_fully_qualified_name()
        status = messages.status_message(name, self.job.namespace, self.problem(), DiagnosticStatus.WARN)
        self._diagnostics.publish(DiagnosticArray(header=messages.header(time.time(), ""), status=[status]))


class PolledNode(JobNode):
    """A hidden node whose topics cost nothing until it is spun, and then only their newest message.

    The fast executor would queue an event for each message meanwhile, be it a thousand a second.
    """

    def __init__(self, name: str, job: Job, context: Any) -> None:
        super().__init__(f"_{name}", job, context, executor=SingleThreadedExecutor)


@contextlib.contextmanager
def ros_context(ros_arguments: Sequence[str] = ()) -> Iterator[Any]:
    """An rclpy context of our own, on this machine only, that leaves signals to its process."""
    os.environ.update(discovery_variables())
    context = rclpy.Context()
    # Our logs go to standard error; ROS's own would be an empty file for each node in ~/.ros.
    arguments = ["--ros-args", "--disable-external-lib-logs", *ros_arguments]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield context
    finally:
        for node in [node for node in _open_nodes if node.context is context]:  # its constructor failed half-way
            JobNode.close(node)
        context.try_shutdown()


def node_name() -> str:
    """The name under which the supervisor started this process."""
    return sys.argv[2]


def run_node(build: Callable[[Job, Any], JobNode]) -> None:
    """The `main` of a node's process, which the supervisor starts with their shared folder and its name."""
    # The supervisor has joined the node's two streams.
    with unblocked(sys.stderr) as stream, contextlib.redirect_stderr(stream), contextlib.redirect_stdout(stream):
        status = _run_node(build)
    sys.exit(status)


def _run_node(build: Callable[[Job, Any], JobNode]) -> int:
    folder, name = Path(sys.argv[1]), node_name()
    node_process.catch_stop_signals(name)
    configure_logging()
    job = Job.model_validate_json((folder / JOB_FILE).read_bytes()).for_node(name)
    job = job.model_copy(update={"restarted": node_process.RESTARTED in os.environ})
    outcome: dict[str, Any] = {}
    came_up = False
    try:
        with ros_context(job.ros_arguments) as context, contextlib.closing(build(job, context)) as node:
            (folder / f"{name}.shm").write_text("\n".join(fast_dds.own_segments()))
            came_up = True
            outcome = {"result": node.run()}
    except Quit:
        pass
    except (RobotRLError, OSError) as error:
        outcome = {"error": str(error)}
    except Exception as error:
        if not (missing := explain_import(error)):
            _log.exception("The %s node crashed:", name)
        outcome = {"error": missing or f"The {name} node crashed with {type(error).__name__}: {error}"}
        outcome["crashed"] = came_up and not missing
    (folder / f"{name}.json").write_text(json.dumps(outcome))
    return int("error" in outcome)
