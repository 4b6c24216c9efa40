"""Freezes listening processes while their peers send in bursts, and counts those that stay deaf after the thaw."""

import multiprocessing
import os
import signal
import struct
import time
from contextlib import closing

from helpers import unique_namespace
from std_msgs.msg import UInt8MultiArray

from robot_rl.nodes.common import messages
from robot_rl.nodes.common.base import LATCHED, RELIABLE, SENSOR, JobNode, ros_context
from robot_rl.processes.job import Job
from robot_rl.settings.loading import load_config

# Each topic has a sending process of its own: its QoS, the bytes of a message, and the messages and seconds of a burst.
TOPICS = {
    "state": (SENSOR, 100, 60, 0.11),
    "joy": (SENSOR, 100, 10, 0.03),
    "images": (RELIABLE, 12_288, 4, 0.13),
    "weights": (LATCHED, 1_000_000, 1, 0.7),
}
_START_SECONDS, _DEAF_SECONDS = 60, 10
_SETTLE_SECONDS = 0.3  # a listener can hear for a moment, and lose its port afterwards
_FORK = multiprocessing.get_context("fork")  # the children share our imports, so start them before any ROS context


class ThawRig:
    """Every message begins with the time at which it was sent."""

    def __init__(self, listeners):
        self._job = Job.create("env", load_config([f"namespace={unique_namespace()}"]))
        self._heard = [_FORK.RawArray("d", len(TOPICS)) for _ in range(listeners)]
        self._listeners = [_FORK.Process(target=self._listen, args=[heard]) for heard in self._heard]
        self._senders = [_FORK.Process(target=self._send, args=[topic]) for topic in TOPICS]

    def __enter__(self):
        for process in (*self._listeners, *self._senders):
            process.start()
        if self._count_deaf(_START_SECONDS):
            self.__exit__()
            raise TimeoutError("The listeners did not hear every topic, even before a freeze.")
        return self

    def __exit__(self, *_):
        for process in (*self._listeners, *self._senders):
            process.kill()
            process.join(10)

    def thaw(self, frozen_seconds):
        """Freeze each listener for its own time. Returns how many then lack a topic."""
        for process in self._listeners:
            os.kill(process.pid, signal.SIGSTOP)
        began = time.monotonic()
        for seconds, process in zip(sorted(frozen_seconds), self._listeners, strict=True):
            time.sleep(max(0.0, began + seconds - time.monotonic()))
            os.kill(process.pid, signal.SIGCONT)
        return self._count_deaf(_DEAF_SECONDS)

    def _count_deaf(self, patience):
        since = time.monotonic() + _SETTLE_SECONDS
        while (deaf := sum(min(heard) < since for heard in self._heard)) and time.monotonic() < since + patience:
            time.sleep(0.02)
        return deaf

    def _listen(self, heard):
        with ros_context() as context, closing(JobNode("_listener", self._job, context)) as node:
            for index, (topic, (qos, *_)) in enumerate(TOPICS.items()):

                def note(message, index=index):
                    (heard[index],) = struct.unpack_from("d", message.data)

                node.create_subscription(UInt8MultiArray, topic, note, qos)
            node.run()

    def _send(self, topic):
        qos, size, count, seconds = TOPICS[topic]
        with ros_context() as context, closing(JobNode("_sender", self._job, context)) as node:
            publisher, message = node.create_publisher(UInt8MultiArray, topic, qos), messages.bytes_message(bytes(size))
            while True:
                struct.pack_into("d", message.data, 0, time.monotonic())
                for _ in range(count):
                    publisher.publish(message)
                time.sleep(seconds)
