"""Runs `robot-rl` for a benchmark, and watches its memory."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RESULTS, RUNS = ROOT / "benchmarks" / "results", Path("runs", "benchmarks")
TIMEOUT = 3 * 3600  # s


def resident_bytes(pid: int) -> int:
    """Summed over a process and its descendants. Pages that they share count once for each."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return own + sum(map(resident_bytes, map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())))
    return 0


def robot_rl(*arguments: str) -> dict[str, Any]:
    """Run a command, and return its last line with its peak memory."""
    process = subprocess.Popen([sys.executable, "-m", "robot_rl", *arguments], stdout=subprocess.PIPE, cwd=ROOT)
    peak, deadline = 0, time.monotonic() + TIMEOUT
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.terminate()
        peak = max(peak, resident_bytes(process.pid))
        time.sleep(0.5)
    result = json.loads(process.communicate(timeout=10)[0].splitlines()[-1])
    if process.returncode or result.get("stopped_by") == "signal":
        sys.exit(f"robot-rl {' '.join(arguments)} did not finish: {result}")
    paths = ("run_dir", "video", "learning_curve")
    result = {key: value for key, value in result.items() if key not in paths}
    return {"command": " ".join(["robot-rl", *arguments]), **result, "peak_memory_gb": round(peak / 1e9, 2)}
