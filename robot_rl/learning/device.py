"""Chooses the learner's device and tunes its process."""

import ctypes
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

import torch

from robot_rl.core.errors import ConfigError
from robot_rl.learning.settings import AgentSettings

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_MAX_DEFAULT_THREADS = 4  # more do not help networks this small
_log = logging.getLogger(__name__)


def prepare_device(settings: AgentSettings) -> torch.device:
    """The device to learn on. Also sets this process's thread count and allocator."""
    problem = "" if settings.device == "cpu" else cuda_problem()
    if problem and settings.device == "cuda":
        raise ConfigError(f"agent.device=cuda, but {problem}. Use agent.device=auto.")
    if problem and shutil.which("nvidia-smi"):
        _log.warning("The learner cannot use the GPU: %s. robot-rl doctor says more.", problem)
    # One core stays free for the robot's side.
    torch.set_num_threads(settings.threads or min(max(len(os.sched_getaffinity(0)) - 1, 1), _MAX_DEFAULT_THREADS))
    # glibc would map and unmap every large tensor, and fault its pages in again at each update.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    if not problem and settings.device != "cpu":
        torch.backends.cudnn.deterministic = True
        return torch.device("cuda")
    if settings.precision == "bf16" and not _has_bf16():
        _log.warning("This CPU has no bf16 instructions, so agent.precision=bf16 is emulated, and slower than fp32.")
    return torch.device("cpu")


def act_on_one_thread() -> None:
    """For a process that runs a policy and has no learner. Threads that wait for a busy core delay every step."""
    torch.set_num_threads(1)


def cuda_problem() -> str:
    """Why torch cannot compute on a GPU; empty if it can. A GPU that is too old for the build is still listed."""
    if not torch.cuda.is_available():
        return f"torch finds no CUDA device (it is {torch.__version__}, for CUDA {torch.version.cuda or 'none'})"
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).sum().item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot run on this GPU: {str(error).strip().splitlines()[0].rstrip('.')}"
    return ""


def _has_bf16() -> bool:
    with suppress(OSError):
        return bool({"avx512_bf16", "amx_bf16", "bf16"} & set(Path("/proc/cpuinfo").read_text().split()))
    return False
