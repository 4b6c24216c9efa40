"""Checks of the computer: device permissions, the kernel and the GPU."""

import os
import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from robot_rl.drivers import permissions
from robot_rl.evaluation.findings import Findings
from robot_rl.settings.config import Config

_REALSENSE_FIX = "Plug it in, and install config/99-realsense-libusb.rules from librealsense."


def check_host(config: Config, findings: Findings, root: Path = Path("/")) -> None:
    """`root` is where `sys` and `dev` are."""
    sources = config.camera.used_sources.values()
    devices = [
        ("SpaceMouse", permissions.spacemice(root), config.teleop.kind == "spacemouse", permissions.UDEV_FIX),
        ("RealSense", permissions.realsenses(root), any(s.kind == "realsense" for s in sources), _REALSENSE_FIX),
    ]
    for source in sources:
        if source.kind == "opencv":
            fix = "Check its path, run sudo usermod -aG video $USER, and log in again."
            devices.append((f"camera {source.path}", [Path(str(source.path))], True, fix))
    for name, files, needed, fix in devices:
        closed = ", ".join(str(file) for file in files if not permissions.usable(file))
        detail = f"cannot open {closed}" if closed else f"{len(files)} connected"
        findings.add(name, files and not closed, detail, fix if files else f"Plug in the {name}.", needed)

    needed = config.robot.kind == "franka" and config.robot.franka.realtime
    flag = root / "sys/kernel/realtime"
    realtime = flag.exists() and flag.read_text().strip() == "1"
    fix = "A Franka needs a PREEMPT_RT kernel. Install and boot one."
    findings.add("real-time kernel", realtime, "PREEMPT_RT" if realtime else "not PREEMPT_RT", fix, needed)
    priority = 99 if os.geteuid() == 0 else resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
    fix = "Give your user 'rtprio 99' in /etc/security/limits.conf, and log in again."
    findings.add("real-time priority", not 0 <= priority < 99, f"up to {priority}", fix, needed)
    gpu, fix = _gpu(), "The learner then runs on the CPU. For a GPU, install NVIDIA's driver and run make setup afresh."
    findings.add("GPU", gpu, gpu or "nvidia-smi finds none", fix, config.agent.device == "cuda")


def _gpu() -> str:
    if shutil.which("nvidia-smi"):
        with suppress(subprocess.SubprocessError):
            query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
            return ", ".join(subprocess.check_output(query, text=True, timeout=10).splitlines())
    return ""
