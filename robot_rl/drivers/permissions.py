"""Finds cameras through sysfs, and whether this user may open a device, without any driver library."""

import os
import platform
from pathlib import Path

_REALSENSE_VENDOR = "8086"


def realsenses(root: Path = Path("/")) -> list[Path]:
    """The files through which the connected RealSense cameras stream: Video4Linux's on x86, and else USB's."""
    found = []
    for product in sorted(root.glob("sys/bus/usb/devices/*/product")):
        vendor, bus, number = (product.with_name(name).read_text().strip() for name in ("idVendor", "busnum", "devnum"))
        if vendor == _REALSENSE_VENDOR and "RealSense" in product.read_text(errors="replace"):
            videos = [root / "dev" / entry.name for entry in sorted(product.parent.glob("*/video4linux/video*"))]
            usb = root / f"dev/bus/usb/{int(bus):03}/{int(number):03}"
            found += videos if videos and platform.machine() == "x86_64" else [usb]
    return found


def usable(device: Path) -> bool:
    return os.access(device, os.R_OK | os.W_OK)
