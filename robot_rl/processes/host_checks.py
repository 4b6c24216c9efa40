"""Checks of the computer: device permissions, the kernel, other ROS releases and the GPU."""

import importlib.util
import os
import resource
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from robot_rl.drivers import hid, permissions
from robot_rl.evaluation.findings import Findings
from robot_rl.processes.discovery import endangered_nodes, own_domain
from robot_rl.settings.config import Config

_REALSENSE_FIX = "Install config/99-realsense-libusb.rules from librealsense, join the group video, and log in again."
_TORCH_SECONDS = 120


def check_host(config: Config, findings: Findings, root: Path = Path("/")) -> None:
    """`root` is where `sys` and `dev` are."""
    _check_spacemice(config.teleop.kind == "spacemouse", findings, root)
    sources = config.camera.used_sources.values()
    devices = [("RealSense", permissions.realsenses(root), any(s.kind == "realsense" for s in sources), _REALSENSE_FIX)]
    for source in sources:
        if source.kind == "opencv":
            fix = "Check its path, run sudo usermod -aG video $USER, and log in again."
            devices.append((f"camera {source.path}", [Path(str(source.path))], True, fix))
    for name, files, needed, fix in devices:
        closed = ", ".join(str(file) for file in files if not permissions.usable(file))
        detail = f"cannot open {closed}" if closed else "connected" if files else "none is connected"
        findings.add(name, files and not closed, detail, fix if files else f"Plug in the {name}.", needed)

    needed = config.robot.kind == "franka" and config.robot.franka.realtime
    flag = root / "sys/kernel/realtime"
    realtime = flag.exists() and flag.read_text().strip() == "1"
    fix = "A Franka needs a PREEMPT_RT kernel. Install and boot one."
    findings.add("real-time kernel", realtime, "PREEMPT_RT" if realtime else "not PREEMPT_RT", fix, needed)
    priority = 99 if os.geteuid() == 0 else resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
    fix = "Give your user 'rtprio 99' in /etc/security/limits.conf, and log in again."
    findings.add("real-time priority", not 0 <= priority < 99, f"up to {priority}", fix, needed)
    old = endangered_nodes()
    fix = f"It can crash when it hears our nodes. Keep its domain and ours ({own_domain()}) apart, or use its ROS 2."
    findings.add("older ROS 2", not old, str(old[0]) if old else "none runs on this computer", fix, needed=False)
    _check_gpu(config.agent.device == "cuda", findings)


def _check_spacemice(needed: bool, findings: Findings, root: Path) -> None:
    connected, known = hid.connected(root), hid.known_ids()
    files = [file for file, ids in connected.items() if ids in known]
    closed = ", ".join(str(file) for file in files if not permissions.usable(file))
    if closed:
        detail, fix = f"cannot open {closed}", hid.UDEV_FIX
    elif files:
        detail, fix = f"at {', '.join(dict.fromkeys(map(hid.port_of, files)))}", ""
    elif connected:
        detail, fix = hid.describe_unknown(set(connected.values())), hid.UNKNOWN_FIX
    else:
        detail, fix = "none is connected", "Plug in the SpaceMouse."
    findings.add("SpaceMouse", not fix, detail, fix, needed)


def _check_gpu(needed: bool, findings: Findings) -> None:
    gpu, fix = _gpu(), "The learner then runs on the CPU. For a GPU, install NVIDIA's driver and run make setup afresh."
    if findings.add("GPU", gpu, gpu or "nvidia-smi finds none", fix, needed) and importlib.util.find_spec("torch"):
        problem = _torch_problem()
        fix = "Install a torch that is built for this GPU and driver. PyPI's needs driver 580, and Turing or newer."
        findings.add("torch on the GPU", not problem, problem or "it ran a kernel", fix, needed)


def _torch_problem() -> str:
    """In a process of its own, since a mismatch may crash it."""
    code = "import sys; from robot_rl.learning.device import cuda_problem; sys.exit(cuda_problem() or 0)"
    try:
        trial = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=_TORCH_SECONDS)
    except subprocess.TimeoutExpired:
        return f"torch ran no kernel within {_TORCH_SECONDS} s"
    if trial.returncode == 0:
        return ""
    return trial.stderr.strip().rpartition("\n")[2] or f"torch crashed with status {trial.returncode}"


def _gpu() -> str:
    if shutil.which("nvidia-smi"):
        with suppress(subprocess.SubprocessError):
            query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
            return ", ".join(subprocess.check_output(query, text=True, timeout=10).splitlines())
    return ""
