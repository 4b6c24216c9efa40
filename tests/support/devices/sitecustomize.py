"""With this folder on PYTHONPATH and FAKE_HID set, each node's pyspacemouse finds the devices in that folder."""

import os
import sys

if "FAKE_HID" in os.environ and "robot_rl.nodes.teleop" in sys.orig_argv:
    import fake_hid
    import pyspacemouse.api

    pyspacemouse.api.Enumeration = lambda: fake_hid.Enumeration(os.environ["FAKE_HID"])
