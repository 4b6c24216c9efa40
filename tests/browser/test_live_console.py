"""Headless Chromium against a live cell."""

import signal

import numpy as np
import pytest
from browsing import BESIDE_CHROMIUM, TABLET, console_url, hold, keep, new_page, shows
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from helpers import POINT_ARM, WITH_PLUGINS, unique_namespace, wait_for
from playwright.sync_api import expect
from probe import probing
from sensor_msgs.msg import Joy

from robot_rl.nodes.common.base import JOY
from robot_rl.nodes.common.listeners import Latest

GAMEPAD = """
window.pad = {connected: false, mapping: "standard", axes: [0, 0, 0, 0], buttons: []};
for (let index = 0; index < 17; index++) pad.buttons.push({pressed: false});
navigator.getGamepads = () => [pad];
"""
TAP = """
for (const type of ["keydown", "keyup"]) {
  document.body.dispatchEvent(new KeyboardEvent(type, {code: "KeyR", bubbles: true}));
}
"""


class Stick:
    """What the console has last put on `teleop/joy`."""

    def __init__(self, probe):
        self._probe, self.heard = probe, []
        self._joy = Latest(probe, Joy, "teleop/joy", JOY, lambda: self.heard.append(self._joy.message.axes))

    def axes(self):
        self._probe.spin_for(0.05)
        return np.array(self._joy.message.axes if self._joy.message else np.zeros(6))

    def pushed(self):
        return self.axes().any()

    def expect_zero(self):
        """A message of zeros, which a timeout would not send."""
        wait_for(lambda: not self.pushed(), 20)


def test_on_a_cell_every_way_of_losing_the_page_is_zero_input_and_every_stop_works(browser, start, tmp_path):
    cameras = "names: [left]\ncrops: {left: {source: eye, box: [0, 0, 0.4, 1]}}\n"
    (tmp_path / "eye.yaml").write_text(cameras + "sources: {eye: {kind: plugin, driver: 'plugins:StripeCamera'}}")
    own = ["camera=eye.yaml", "teleop=none", "console.port=0", f"namespace={unique_namespace()}"]
    cell = start("cell", *POINT_ARM, *BESIDE_CHROMIUM, *own, env=WITH_PLUGINS)
    with probing(cell.namespace) as probe, new_page(browser, TABLET) as page:
        stick = Stick(probe)
        probe.expect_mode("hold")
        assert "console's node" not in cell.log  # nothing runs for it until a page opens
        page.add_init_script(GAMEPAD)
        page.goto(console_url(cell))
        shows(page, "Holding")
        frame, box = page.locator(".picture:has(.box)"), page.locator(".box")
        expect(frame).to_be_visible()
        # Both in one read: the first picture changes the frame's shape.
        share = box.evaluate("box => box.offsetWidth / box.parentElement.offsetWidth")
        assert share == pytest.approx(0.4, abs=0.01)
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
        keep(lambda: page.evaluate(TAP), lambda: not stick.pushed() and np.any(stick.heard))
        assert np.max(stick.heard, axis=0) == pytest.approx([0, 0, 0.158, 0, 0, 0], abs=0.001)  # 20%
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

        page.click("#facing")
        page.fill("#speed", "80")
        page.reload()
        shows(page, "Stopped")
        expect(page.locator("#speed-value")).to_have_text("80%")
        expect(page.locator("#pad button:has(kbd:text-is('W'))")).to_contain_text("\N{MINUS SIGN}x")
        page.keyboard.press("t")
        expect(page.locator("#pad button").first).to_be_enabled()
        hold(page, "d", stick.pushed)
        second = page.context.new_page()
        second.goto(page.url)
        expect(second.locator("#drive-hint")).to_contain_text("Another page drives")
        expect(second.locator("#briefing")).to_contain_text("when the tool reaches its goal, and times out after 10 s")
        page.bring_to_front()
        hold(page, "d", stick.pushed)
        page.close()
        stick.expect_zero()
        assert cell.process.poll() is None
        cell.process.send_signal(signal.SIGINT)
        cell.finish()
        shows(second, "Finished")
        expect(second.locator("#warnings")).to_be_hidden()
