"""Keeps two Ray nodes of one core up until a signal comes. The second has the given temporary folder."""

import os
import sys
import time

from robot_rl.bench.cluster import kept_to_this_machine
from robot_rl.core import signals

with kept_to_this_machine():
    from ray.cluster_utils import Cluster

    cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False, "no_monitor": True})
    try:
        os.environ["TMPDIR"] = sys.argv[1]
        (raylet,) = cluster.add_node().all_processes["raylet"]
        signals.catch_stop_signals()
        print(f"head {cluster.address}, second {raylet.process.pid}", file=sys.stderr, flush=True)
        while not signals.stop_requested():
            time.sleep(0.2)
    finally:
        cluster.shutdown()
