"""The control period of `train` while its console is open in Chromium, with its 3D view, on the same cores."""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from commands import ROOT, RUNS

from robot_rl.evaluation.timing import command_timing
from robot_rl.runs.run_folder import RunFolder

sys.path.insert(1, str(ROOT / "tests" / "support"))

OPEN_SECONDS = 100
_COUNT_PICTURES = """
window.pictures = 0;
const decode = createImageBitmap;
window.createImageBitmap = (blob) => (pictures++, decode(blob));
"""


def cpu_seconds(pid: int, but: int = 0) -> float:
    """Of a process and its living descendants, without those of `but`."""
    with suppress(OSError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
        own = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        return own + sum(cpu_seconds(child, but) for child in map(int, children) if child != but)
    return 0.0


def measure(seed: int) -> dict[str, Any]:
    """The page opens while the arm moves, and drives, with zeros. It leaves a screenshot beside the run."""
    from browsing import chromium, console_url, new_page
    from helpers import Command, wait_for

    folder = RUNS / f"console-{seed}"
    shutil.rmtree(ROOT / folder, ignore_errors=True)
    (ROOT / RUNS).mkdir(parents=True, exist_ok=True)
    arguments, run = (
        ["train", "stop.robot_minutes=10", f"seed={seed}", f"run_dir={folder.name}"],
        RunFolder(ROOT / folder),
    )
    with chromium() as browser, new_page(browser) as page:
        page.add_init_script(_COUNT_PICTURES)
        train = Command(ROOT / RUNS, *arguments)
        try:
            url = console_url(train)
            wait_for(run.episodes.paths, 600)
            asked = time.time()
            page.goto(url)
            page.wait_for_selector("#pictures .picture:not(.silent)")
            live = time.time()
            page.keyboard.press("t")
            page.wait_for_selector("#curves svg")
            page.wait_for_selector("#scene-view:visible")
            node = int(train.wait_for_log(r"console's node runs as process (\d+)")[1])

            def counts() -> list[float]:
                return [cpu_seconds(node), cpu_seconds(os.getpid(), but=train.process.pid), page.evaluate("pictures")]

            opened, before = time.time(), counts()
            page.wait_for_timeout(1000 * OPEN_SECONDS)
            rates = [(after - first) / (time.time() - opened) for first, after in zip(before, counts(), strict=True)]
            closed = time.time()
            page.wait_for_selector("body[data-control=policy] #step:text-matches('^[12][0-9] ')")
            page.screenshot(path=ROOT / f"{folder}.png")
            train.process.send_signal(signal.SIGINT)
            train.finish()
        finally:
            train.stop()
    episodes = [stored.load() for stored in run.episodes.episodes()]
    episodes = [each for each in episodes if asked < each.timestamps[-1] < closed]
    return {
        "command": " ".join(["robot-rl", *arguments]),
        "chromium": browser.version,
        "timing": command_timing(each for each in episodes if each.timestamps[0] >= opened),
        "timing_while_opening": command_timing(each for each in episodes if each.timestamps[0] < opened),
        "interrupted_episodes": sum(each.info.ending == "interrupted" for each in episodes),
        "seconds_to_first_picture": round(live - asked, 1),
        "pictures_per_second": round(rates[2], 1),
        "share_of_a_core": {"console_node": round(rates[0], 3), "chromium": round(rates[1], 3)},
    }
