"""Draws the pictures in docs/: `python benchmarks/figures.py`. The curves come from benchmarks/results/."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import hardware  # noqa: F401 - it puts the tests' helpers on the path
import numpy as np
from commands import RESULTS, ROOT
from PIL import Image
from tasks import TASKS, YARDSTICKS

from robot_rl.acting.status import ActorStatus
from robot_rl.bench.study import load_studies
from robot_rl.bench.study_figures import learning_curves
from robot_rl.core.seeds import start_seed
from robot_rl.core.spec import CameraSpec
from robot_rl.evaluation.video import TwinVideo
from robot_rl.jobs.build import build_actor
from robot_rl.jobs.lockstep import LockstepRobot
from robot_rl.settings.loading import load_config
from robot_rl.twin.cameras import Cameras


def draw_twin() -> None:
    with closing(LockstepRobot(load_config(), ActorStatus())) as robot, tempfile.TemporaryDirectory() as scratch:
        robot.reset(3)
        with closing(TwinVideo(Path(scratch, "unused.mp4"), robot.twin, robot.cameras, 10)) as video:
            video.add_frame()
            Image.fromarray(video.frame()).save(ROOT / "docs" / "twin.png", optimize=True)


def draw_comparison() -> None:
    (study,) = load_studies(RESULTS / "headline")
    learning_curves(study).savefig(ROOT / "docs" / "comparison.png", dpi=100)


def draw_guide() -> None:
    """After the twin's script has taught the task."""
    from browsing import chromium, console_url, new_page
    from helpers import Command

    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        new_page(browser, {"width": 1060, "height": 1180}) as page,
    ):
        guide = Command(Path(folder), "guide", "out=my_skill")
        try:
            page.goto(console_url(guide))
            page.click("#step-teach .run")
            picture = page.locator("#step-crops .picture").first
            picture.drag_to(picture, source_position={"x": 35, "y": 60}, target_position={"x": 185, "y": 210})
            page.wait_for_selector("#step-crops .chip:text('Done')")
            page.screenshot(path=ROOT / "docs" / "guide.png")
        finally:
            guide.stop()


def draw_tasks(tasks: Sequence[str] = (*TASKS, *YARDSTICKS)) -> None:
    """For each task: a demo's start, middle and end, and the policy's two views in the middle."""
    (ROOT / "docs" / "tasks").mkdir(exist_ok=True)
    for task in tasks:
        scenes, views = render_demo(task)
        middle = len(scenes) * 3 // 5
        seen = np.vstack([view.repeat(2, 0).repeat(2, 1) for view in views[middle]])
        strip = Image.fromarray(np.hstack([scenes[0], scenes[middle], scenes[-1], seen]))
        strip.quantize(128, dither=Image.Dither.NONE).save(ROOT / "docs" / "tasks" / f"{task}.png", optimize=True)


def render_demo(task: str) -> tuple[list[np.ndarray], list[list[np.ndarray]]]:
    """A close-up of each step, and the policy's views of it."""
    config, status, scenes = load_config([f"task={task}"]), ActorStatus(), []
    with closing(LockstepRobot(config, status, demonstrate=True)) as robot:
        closeup = Cameras(robot.twin, {"closeup": CameraSpec(height=256, width=256)})
        actor = build_actor(config, robot, status)
        actor.on_tick = lambda: scenes.extend(closeup.capture().values() if status.phase == "acting" else ())
        demo = actor.run_episode(None, "demo", 0, start_seed("demo", 0, 0))
        closeup.close()
    assert demo
    assert demo.info.success
    views = [list(frames) for frames in zip(*(demo.observations[name] for name in config.camera.names), strict=True)]
    return scenes[-len(views) :], views


if __name__ == "__main__":
    draw_twin()
    draw_comparison()
    draw_guide()
    draw_tasks()
