"""3Dconnexion's HID devices, as sysfs lists them. It needs no driver library."""

import re
from contextlib import suppress
from pathlib import Path

UDEV_RULES = Path(__file__).with_name("70-robot-rl.rules")
UDEV_FIX = f"Run: sudo cp {UDEV_RULES} /etc/udev/rules.d/ && sudo udevadm control --reload, then replug it."
UNKNOWN_FIX = "Run spacenavd and spacenav_node, and give teleop=spacenav."
_CONNEXION, _LOGITECH = 0x256F, 0x046D
_LOGITECH_SPACEMICE = range(0xC600, 0xC641)


def is_3dconnexion(vendor: int, product: int) -> bool:
    """Its early devices have the vendor id of Logitech."""
    return vendor == _CONNEXION or (vendor == _LOGITECH and product in _LOGITECH_SPACEMICE)


def known_ids() -> set[tuple[int, int]]:
    """The vendor and product of each SpaceMouse that we can read. The udev rules list them."""
    rules = re.findall(r'idVendor}=="(\w+)".*?idProduct}=="([\w|]+)"', UDEV_RULES.read_text())
    return {(int(vendor, 16), int(product, 16)) for vendor, products in rules for product in products.split("|")}


def describe_unknown(ids: set[tuple[int, int]]) -> str:
    listed = ", ".join(f"{vendor:04x}:{product:04x}" for vendor, product in sorted(ids))
    return f"The 3Dconnexion device {listed} is not a SpaceMouse that pyspacemouse knows"


def connected(root: Path = Path("/")) -> dict[Path, tuple[int, int]]:
    """The vendor and product behind each device file."""
    found = {}
    for entry in sorted(root.glob("sys/class/hidraw/*")):
        file = root / "dev" / entry.name
        _, vendor, product = (int(number, 16) for number in _properties(file).get("HID_ID", "0:0:0").split(":"))
        if is_3dconnexion(vendor, product):
            found[file] = vendor, product
    return found


def port_of(file: Path) -> str:
    """Where a device is plugged in, or its Bluetooth address. All its interfaces share it, and a replug keeps it."""
    properties = _properties(file)
    place = properties.get("HID_PHYS", "")
    return place.partition("/")[0] if place.startswith("usb-") else properties.get("HID_UNIQ") or str(file)


def _properties(file: Path) -> dict[str, str]:
    with suppress(OSError):  # it may just have been unplugged
        lines = (file.parents[1] / "sys/class/hidraw" / file.name / "device/uevent").read_text(errors="replace")
        return dict(re.findall(r"^(\w+)=(.*)$", lines, re.MULTILINE))
    return {}
