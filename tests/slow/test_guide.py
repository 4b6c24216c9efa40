"""From nothing to an exported skill on the guide's page, on the twin."""

import signal

import yaml
from browsing import BESIDE_CHROMIUM, chromium, console_url, hold, new_page, shows
from helpers import SMALL_AGENT
from playwright.sync_api import expect

from robot_rl.data import exported


def run_step(page, name):
    page.click(f"#step-{name} .run")
    expect(page.locator(f"#step-{name} .chip")).to_have_text("Running")
    expect(page.locator(f"#step-{name} .chip")).to_have_text("Done", timeout=120_000)


def test_every_step_runs_from_the_page_and_writes_the_commands_files(start, tmp_path):
    small = [key for key in SMALL_AGENT if key.startswith("agent")] + ["stop.robot_minutes=0.1", "eval_episodes=0"]
    guide = start("guide", "out=mine", "episodes=2", "console.port=0", *small, *BESIDE_CHROMIUM)
    with chromium() as browser, new_page(browser) as page:
        page.goto(console_url(guide))
        expect(page.locator("#step-train .run")).to_be_disabled()
        run_step(page, "check")
        run_step(page, "teach")
        picture = page.locator("#step-crops .picture").first
        picture.scroll_into_view_if_needed()
        picture.drag_to(picture, source_position={"x": 22, "y": 22}, target_position={"x": 198, "y": 198})
        expect(page.locator("#step-crops .chip")).to_have_text("Done")
        expect(page.locator("#step-demos code")).to_contain_text("camera=mine/cameras.yaml")
        for name in ("demos", "train", "export"):
            run_step(page, name)
    guide.process.send_signal(signal.SIGINT)
    assert guide.finish()["done"] == ["check", "teach", "crops", "demos", "train", "export"]
    box = yaml.safe_load((tmp_path / "mine/cameras.yaml").read_text())["crops"]["wrist_1"]["box"]
    assert exported.read(tmp_path / "mine/skill.onnx")[0].spec.cameras["wrist_1"].crop == tuple(box) != (0, 0, 1, 1)


def test_a_person_teaches_by_keys_on_the_operators_page(start, tmp_path):
    guide = start("guide", "out=mine", "teleop=console", "console.port=0", *BESIDE_CHROMIUM)
    with chromium() as browser, new_page(browser) as page:
        page.goto(console_url(guide))
        page.click("#step-teach .run")
        with page.expect_popup() as opened:
            page.click("#step-teach a")
        seat = opened.value
        for place, key in enumerate("frrad", 1):
            shows(seat, "Confirm to go on")
            expect(seat.locator("#progress")).to_have_text(f"place {place} of 5")
            axis = seat.locator("#position output").nth(2 if key in "fr" else 1)
            expect(axis).not_to_have_text("\N{EN DASH}")
            before = int(axis.text_content())
            hold(seat, key, lambda axis=axis, before=before: abs(int(axis.text_content()) - before) > 10)
            seat.keyboard.up(key)
            seat.keyboard.press("Enter")
        expect(page.locator("#step-teach .chip")).to_have_text("Done")
    task = yaml.safe_load((tmp_path / "mine/task.yaml").read_text())
    assert task["reset"]["position"][2] > task["goal"]["position"][2] + 0.015
