"""Headless Chromium against a live twin."""

import math
import os
import re
import signal
import time

import numpy as np
import pytest
from browsing import TABLET, chromium, console_url, new_page
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from helpers import POINT_ARM, SMALL_AGENT, WITH_PLUGINS, alive, unique_namespace, wait_for
from playwright.sync_api import expect
from probe import probing
from sensor_msgs.msg import Joy

from robot_rl.data.episodes import EpisodeStore
from robot_rl.nodes.common.base import JOY
from robot_rl.nodes.common.listeners import Latest
from robot_rl.runs.run_folder import RunFolder

# Lenient, since Chromium shares the cores. A stick that only times out would then stay pushed for two seconds.
PATIENT = ["safety.state_timeout=2", "safety.command_timeout=0.5", "camera.timeout=2", "teleop.timeout=2"]
# The goal is in a corner of the workspace, where held keys end up however late they are let go.
CELL = ["task=reach_pose", "task.goal.position=[0.48,0,0.43]", "task.max_steps=2000", "camera.size=16", *PATIENT]
CELL += ["teleop=console", "console.port=0"]
GAMEPAD = """
window.pad = {connected: false, mapping: "standard", axes: [0, 0, 0, 0], buttons: []};
for (let index = 0; index < 17; index++) pad.buttons.push({pressed: false});
navigator.getGamepads = () => [pad];
"""
COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { tones++; start.call(this, at); };
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with new_page(browser) as page:
        yield page


def shows(page, title):
    expect(page.locator("#control-title")).to_have_text(title)


def keep(press, done):
    """The page lets go of everything in a stall, so an input is made anew now and then, until `done`."""
    pressed_at = [-math.inf]

    def pressing():
        if time.monotonic() - pressed_at[0] > 3:
            pressed_at[0] = time.monotonic()
            press()
        return done()

    wait_for(pressing)


def hold(page, keys, done):
    """Press keys until `done`, and leave them down."""
    keep(lambda: [(page.keyboard.up(key), page.keyboard.down(key)) for key in keys], done)


class Stick:
    """What the console has last put on `teleop/joy`."""

    def __init__(self, probe):
        self._probe, self._joy = probe, Latest(probe, Joy, "teleop/joy", JOY)

    def axes(self):
        self._probe.spin_for(0.05)
        return np.array(self._joy.message.axes if self._joy.message else np.zeros(6))

    def pushed(self):
        return self.axes().any()

    def expect_zero(self):
        """A message of zeros, which a timeout would not send."""
        wait_for(lambda: not self.pushed(), 20)


def test_a_newcomer_records_a_demo_takes_over_marks_a_result_and_stops_the_arm(page, start, tmp_path):
    record = start("record", *CELL, "episodes=1", "out=demos")
    page.goto(console_url(record))
    shows(page, "Your turn")
    expect(page.locator("#pictures .picture:not(.silent)")).to_have_count(2)
    demos = EpisodeStore(tmp_path / "demos")
    hold(page, "wf", demos.episodes)
    page.keyboard.up("w"), page.keyboard.up("f")
    assert record.finish()["episodes"] == 1
    shows(page, "The job has ended")
    demo = demos.episodes()[0].info
    assert (demo.ending, demo.operators, demo.by_operator) == ("success", ["console"], False)

    own = ["demos=demos", "run_dir=run", "reward=button", "robot.attended=true", "eval_episodes=0"]
    train, run = start("train", *CELL, *SMALL_AGENT, *own), RunFolder(tmp_path / "run")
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
    assert (episode.actions[episode.takeovers, 2] < -0.4).all()  # up, in the axes of a tool that points down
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
        page.click("#discard")
    learned = EpisodeStore(run.learner / "episodes")
    wait_for(
        lambda: [each.info.ending for each in learned.episodes() if each.info.purpose != "demo"][:1] == ["failure"]
    )
    expect(page.locator("#rates")).to_contain_text("Success 0%")
    train.process.send_signal(signal.SIGINT)
    assert train.finish()["stopped_by"] == "signal"
    assert not any(alive(int(pid)) for pid in re.findall(r"runs as process (\d+)", train.log))


def test_on_a_cell_every_way_of_losing_the_page_is_zero_input_and_every_stop_works(browser, start, tmp_path):
    cameras = "names: [left]\ncrops: {left: {source: eye, box: [0, 0, 0.4, 1]}}\n"
    (tmp_path / "eye.yaml").write_text(cameras + "sources: {eye: {kind: plugin, driver: 'plugins:StripeCamera'}}")
    own = ["camera=eye.yaml", "teleop=none", "console.port=0", f"namespace={unique_namespace()}"]
    cell = start("cell", *POINT_ARM, *PATIENT, *own, env=WITH_PLUGINS)
    with probing(cell.namespace) as probe, new_page(browser, TABLET) as page:
        stick = Stick(probe)
        probe.expect_mode("hold")
        assert "console's node" not in cell.log  # nothing runs for it until a page opens
        page.add_init_script(GAMEPAD)
        page.goto(console_url(cell))
        shows(page, "Holding")
        frame, box = page.locator(".picture:has(.box)"), page.locator(".box")
        expect(frame).to_be_visible()
        assert box.bounding_box()["width"] / frame.bounding_box()["width"] == pytest.approx(0.4, abs=0.01)
        sizes = {each.get_attribute("id"): each.bounding_box() for each in page.locator("#controls button").all()}
        assert max(sizes, key=lambda name: sizes[name]["width"]) == "stop"
        assert sizes["stop"]["y"] + sizes["stop"]["height"] <= TABLET["height"]

        # Any node's trouble is a warning, and its words stay text.
        trouble = DiagnosticStatus(level=DiagnosticStatus.WARN, name="<i>lamp", message="<b>hot")
        trouble.hardware_id = cell.namespace
        diagnostics, warnings = probe.create_publisher(DiagnosticArray, "/diagnostics", 1), page.locator("#warnings")
        report = DiagnosticArray(status=[trouble])
        keep(lambda: diagnostics.publish(report), lambda: "<i>lamp: <b>hot" in warnings.text_content())
        wait_for(lambda: "lamp" not in warnings.text_content())  # it has left, and the page's layout is at rest

        expect(page.locator("#pad button").last).to_be_disabled()  # keys do nothing until driving is switched on
        page.keyboard.press("t")
        expect(page.locator("#pad button").first).to_be_enabled()
        hold(page, "w", lambda: np.sign(stick.axes()).tolist() == [1, 0, 0, 0, 0, 0])
        devtools = page.context.new_cdp_session(page)
        devtools.send("Emulation.setFocusEmulationEnabled", {"enabled": False})
        with page.context.new_page() as other_tab:
            other_tab.bring_to_front()
            stick.expect_zero()
        devtools.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
        expect(page.locator("#drive-hint")).to_contain_text("Hold a key")
        page.keyboard.down("w")  # the key's own repeat
        expect(page.locator("#pad .pushed")).to_have_count(0)

        hold(page, "a", stick.pushed)
        devtools.send("Debugger.enable")
        devtools.send("Debugger.pause")  # the socket stays open, and falls silent
        stick.expect_zero()
        devtools.send("Debugger.disable")
        page.keyboard.up("a")

        page.hover("#pad button:has-text('+z')")
        keep(lambda: (page.mouse.up(), page.mouse.down()), lambda: stick.axes()[2] > 0)
        page.mouse.move(0, 0)
        stick.expect_zero()
        page.mouse.up()

        page.evaluate("pad.connected = true")
        expect(page.locator("#drive-hint")).to_contain_text("use the gamepad")
        push_right = "pad.axes[0] = 0; setTimeout(() => (pad.axes[0] = 1), 200)"
        keep(lambda: page.evaluate(push_right), lambda: stick.axes()[1] < 0)
        page.evaluate("pad.buttons[5].pressed = true")
        probe.expect_mode("stopped")
        stick.expect_zero()
        page.evaluate("pad.connected = false")

        def without_its_socket():
            page.evaluate("void (WebSocket.prototype.send = () => {})")
            page.keyboard.press("Escape")

        for stop in (lambda: page.click("#stop"), without_its_socket):
            page.click("#start:has-text('Continue')")
            probe.expect_mode("hold")
            shows(page, "Holding")
            stop()
            probe.expect_mode("stopped")
        shows(page, "No connection")

        page.reload()
        shows(page, "Stopped")
        page.keyboard.press("t")
        expect(page.locator("#pad button").first).to_be_enabled()
        hold(page, "d", stick.pushed)
        page.close()
        stick.expect_zero()
    assert cell.process.poll() is None
