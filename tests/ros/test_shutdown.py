"""A process must be able to leave while its peers come and go."""

import ctypes
from contextlib import closing

import pytest
from helpers import unique_namespace
from probe import Probe, probing
from std_msgs.msg import Bool

from robot_rl.nodes.common import fast_dds


def is_discovered(topic, peer, observer, seconds):
    peer.create_publisher(Bool, topic, 1)
    return observer.spin_until(lambda: observer.count_publishers(topic), seconds)


def test_discovery_goes_on_until_the_last_node_of_a_context_stops_it():
    namespace = unique_namespace()
    with probing(namespace) as peer, probing(namespace) as observer:
        try:
            ctypes.CDLL("libfastrtps.so.2.14")
        except OSError:
            pytest.skip("only Fast DDS 2.14 is known to hang")
        with closing(Probe(namespace, observer.context)):
            pass
        assert is_discovered("early", peer, observer, 30)
        fast_dds.stop_discovering(observer)
        assert not is_discovered("late", peer, observer, 0.5)
