"""The CPU time and the memory of `data import`, at the usual size and at ten times it."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from commands import ROOT, TIMEOUT
from PIL import Image

sys.path.insert(1, str(ROOT / "tests" / "support"))

FORMATS = ("serl", "lerobot_v2", "lerobot_v3", "mcap", "sqlite", "minari_hdf5", "minari_arrow")
EPISODES = (1, 20, 200)  # the first shows what starting up costs
STEPS, SIDE = 50, 128
# The process reports its own peak, since the one that wait4 gives starts from its parent's.
_MEASURED = """
import json, re, sys, time
from robot_rl.cli.main import main
status = main(sys.argv[1:])
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps({"cpu_seconds": round(time.process_time(), 2), "peak_memory_mb": round(peak / 1e6)}))
sys.exit(status)
"""


def measure(seed: int) -> dict[str, Any]:
    from foreign import WRITERS, Demo

    spots = np.random.default_rng(seed).integers(256, size=(32, 32, 3), dtype=np.uint8)
    texture = np.asarray(Image.fromarray(spots).resize((2 * SIDE, 2 * SIDE)))

    class Textured(Demo):
        """Plain frames would cost next to nothing to decode."""

        def frame(self, step: int, camera: str) -> np.ndarray:
            return texture[self.number % SIDE :, step:][:SIDE, :SIDE].copy()

    results: dict[str, Any] = {kind: {} for kind in FORMATS}
    for kind in FORMATS:
        for count in EPISODES:
            with tempfile.TemporaryDirectory() as folder:
                WRITERS[kind](Path(folder, "in"), [Textured(number, STEPS, SIDE) for number in range(count)])
                results[kind][count] = _import(Path(folder), count * STEPS)
    return results


def _import(folder: Path, steps: int) -> dict[str, Any]:
    arguments = ["data", "import", f"path={folder / 'in'}", f"out={folder / 'out'}", "task=peg_insert"]
    output = subprocess.check_output([sys.executable, "-c", _MEASURED, *arguments], cwd=ROOT, timeout=TIMEOUT)
    result, used = map(json.loads, output.splitlines()[-2:])
    if result["steps"] != steps:
        sys.exit(f"{result['steps']} of {steps} steps were imported")
    return {"input_mb": round(sum(path.stat().st_size for path in folder.glob("in/**/*")) / 1e6), **used}
