"""A whole session in headless Chromium, against a live twin."""

import os
import re
import signal

import pytest
from browsing import BESIDE_CHROMIUM, chromium, console_url, hold, keep, new_page, shows
from helpers import SMALL_AGENT, alive, wait_for
from playwright.sync_api import expect
from probe import probing

from robot_rl.data.episodes import EpisodeStore
from robot_rl.runs.run_folder import RunFolder

# The goal is in a corner of the workspace, where held keys end up however late they are let go.
CELL = [
    "task=reach_pose",
    "task.goal.position=[0.48,0,0.43]",
    "task.max_steps=2000",
    "camera.size=64",  # in a smaller view of this bare scene nothing changes, which counts as a frozen camera
    *BESIDE_CHROMIUM,
]
CELL += ["teleop=console", "console.port=0"]
COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { tones++; start.call(this, at); };
"""


@pytest.fixture
def page():
    with chromium() as browser, new_page(browser) as page:
        yield page


def test_a_newcomer_records_a_demo_takes_over_marks_a_result_and_stops_the_arm(page, start, tmp_path):
    record = start("record", *CELL, "episodes=1", "out=demos")
    page.goto(console_url(record))
    shows(page, "Your turn")
    expect(page.locator("#pictures .picture:not(.silent)")).to_have_count(5)
    expect(page.locator("#time-left")).to_have_text("200 s")
    with page.context.new_page() as second:
        second.goto(page.url)
        shows(second, "Another page drives")

    page.bring_to_front()
    page.keyboard.press("p")
    shows(page, "Paused")
    page.keyboard.press("Space")
    shows(page, "Stopped")
    expect(page.locator("#start")).to_contain_text("Continue")
    page.keyboard.press("Enter")  # once
    shows(page, "Your turn")
    demos = EpisodeStore(tmp_path / "demos")
    hold(page, "wf", demos.episodes)
    page.keyboard.up("w"), page.keyboard.up("f")
    assert record.finish()["episodes"] == 1
    shows(page, "Finished")
    page.click("#tab-episodes")
    expect(page.locator("#list button")).to_contain_text(["Demo 1"])  # the pause ended attempt 0
    expect(page.locator("#flag")).to_contain_text(f"robot-rl browse path={demos.folder}")
    demo = demos.episodes()[0].info
    assert (demo.ending, demo.operators, demo.by_operator) == ("success", ["console"], False)

    own = ["demos=demos", "run_dir=run", "reward=button", "robot.attended=true", "eval_episodes=0"]
    train, run = start("train", *SMALL_AGENT, *CELL, *own), RunFolder(tmp_path / "run")
    page.add_init_script(COUNT_TONES)
    page.goto(console_url(train))
    title = page.locator("#control-title")
    shows(page, "Test the teleop device")
    hold(page, "r", lambda: title.text_content() == "Ready to start")
    page.keyboard.up("r")
    page.keyboard.press("Enter")
    shows(page, "Policy in control")
    expect(page.locator("#step")).to_have_text(re.compile(r"^[1-9]"))
    hold(page, "r", lambda: title.text_content() == "Operator in control")
    page.keyboard.up("r")
    shows(page, "Policy in control")
    page.keyboard.press("1")
    episode = wait_for(run.episodes.episodes)[0].load()
    assert (episode.info.ending, episode.info.operators, episode.info.by_operator) == ("success", ["console"], True)
    assert 0 < episode.info.takeover_steps < episode.info.steps
    assert (episode.actions[episode.takeovers, 2] < -0.1).all()  # up, in the axes of a tool that points down
    expect(page.locator("#outcome")).to_have_text("Episode 0: Success")
    expect(page.locator("#rates")).to_contain_text("Success 100%")
    expect(page.locator("#curves svg .point")).to_have_count(3)
    expect(page.locator("#value")).to_have_text(re.compile(r"\d\.\d\d"))
    expect(page.locator("#nodes li")).to_contain_text(["actor", "console", "controller", "learner", "reset", "twin"])
    assert page.evaluate("tones")

    with probing(train.namespace) as probe:
        shows(page, "Policy in control")
        page.keyboard.press("Space")
        probe.expect_mode("stopped")
        shows(page, "Stopped")
        assert probe.controller.content["stopped_by_request"]
        probe.expect(lambda: probe.actor.content.get("paused"))

        # A verdict in the browser reaches the learner, and the console's death does not reach the run.
        page.click("#tab-episodes")
        page.click("#list button:has-text('Episode 0')")
        expect(page.locator("#title")).to_have_text("Episode 0")
        page.click("text=Mark failure")
        expect(page.locator("#ending")).to_have_text("Failure")
        os.kill(int(train.wait_for_log(r"console's node runs as process (\d+)")[1]), signal.SIGKILL)
        train.wait_for_log(r"(?s)The console failed, and the job goes on.*console's node runs")
        page.click("#tab-live")
        keep(lambda: page.keyboard.press("Enter"), lambda: title.text_content() == "Policy in control")
        page.click("#discard:has(span:text-is('Discard'))")
    learned = EpisodeStore(run.learner / "episodes")
    wait_for(
        lambda: [each.info.ending for each in learned.episodes() if each.info.purpose != "demo"][:1] == ["failure"]
    )
    expect(page.locator("#rates")).to_contain_text("Success 0%")
    train.process.send_signal(signal.SIGINT)
    assert train.finish()["stopped_by"] == "signal"
    shows(page, "Finished")
    assert not any(alive(int(pid)) for pid in re.findall(r"runs as process (\d+)", train.log))
