"""The console's server, its teleop and its wording, without ROS."""

import asyncio
import json
import math
import socket
from contextlib import asynccontextmanager, closing

import aiohttp
import pytest
from helpers import ManualClock, numbered_episode, wait_for

from robot_rl.console import briefing, situation
from robot_rl.console.address import Address
from robot_rl.console.driving import AT_REST, Driving
from robot_rl.console.live import MAX_PAGES, Live
from robot_rl.console.server import Server
from robot_rl.control.teleop import Buttons, TeleopMux
from robot_rl.core.errors import ConfigError, RobotError
from robot_rl.core.state import CONSOLE
from robot_rl.evaluation import tally
from robot_rl.processes.console_host import ConsoleHost
from robot_rl.processes.job import Job
from robot_rl.processes.node_process import NodeProcess
from robot_rl.settings.loading import load_config

PUSH = (0.5, 0, 0, 0, 0, 0)


class Cell:
    """Notes what the page asks of it."""

    def __init__(self):
        self.clock, self.sticks, self.requests, self.curves = ManualClock(), [], [], {}

    def state(self):
        return {"force": math.nan}

    def history(self):
        return self.curves

    def pictures(self):
        return {}

    def publish_stick(self, arm, axes, grip):
        self.sticks.append((arm, tuple(axes), grip))

    async def ask(self, request, episode=None):
        self.requests.append(request if episode is None else (request, episode))
        if request == "confirm":
            raise RobotError("Nothing is waiting.")
        return "Done."


@asynccontextmanager
async def serving(cell):
    """A client whose Origin is the page's, and the page's address."""
    address, running = Address.open(0), [True]
    url, live = address.url, Live(cell, 1, offers_driving=True)
    server = asyncio.create_task(Server(address, {}, live.routes).run(lambda: running[0], live.end))
    try:
        async with aiohttp.ClientSession(headers={"Origin": url.rsplit("/", 2)[0]}) as client:
            yield client, url
    finally:
        running[0] = False
        await server


def run(scenario):
    async def served():
        cell = Cell()
        async with serving(cell) as (client, url):
            await scenario(cell, client, url)

    asyncio.run(asyncio.wait_for(served(), 60))


async def receive(page, kind):
    while (message := json.loads((await page.receive()).data, parse_constant=pytest.fail))["type"] != kind:
        pass
    return message


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_every_route_needs_the_token_the_host_and_the_origin():
    async def scenario(cell, client, url):
        root, token, _ = url.rsplit("/", 2)
        wrong = [
            (f"{root}/", {}),
            (f"{root}/{token[:-1]}/", {}),
            (f"{root}/é{token}/", {}),
            (url, {"Origin": "http://example.test"}),
            (url, {"Origin": "http://127.0.0.1:1"}),
            (url, {"Origin": "null"}),
            (url, {"Host": "example.test", "Origin": "http://example.test"}),
            (url, {"Host": "localhost.example.test", "Origin": "http://localhost.example.test"}),
        ]
        for base, headers in wrong:
            for method, path in (("GET", ""), ("GET", "about"), ("GET", "page/main.js"), ("POST", "stop")):
                reply = await client.request(method, base + path, headers=headers)
                assert (reply.status, token in await reply.text()) == (403, False), (base, headers, path)
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect(f"{base}live", headers=headers)
        async with aiohttp.ClientSession() as no_origin:
            assert (await no_origin.post(f"{url}stop")).status == 403
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await no_origin.ws_connect(f"{url}live")
            page = await no_origin.get(url.removesuffix("/"))
            assert (str(page.url), page.status) == (url, 200)
            assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert not cell.requests
        assert (await client.get(f"{url}page/..%2Fserver.py")).status == 404
        tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
        assert (await client.post(f"{url}stop", headers=tunnel)).status == 200
        assert cell.requests == ["stop"]

    run(scenario)


def test_it_listens_on_loopback_and_takes_another_port_if_its_own_is_taken():
    first = Address.open(0)
    second = Address.open(first.listener.getsockname()[1])
    with closing(first.listener), closing(second.listener):
        (host, port), (other_host, other_port) = first.listener.getsockname(), second.listener.getsockname()
    assert host == other_host == "127.0.0.1"
    assert port != other_port
    assert first.token != second.token


def test_one_page_drives_and_a_closed_socket_or_a_bad_message_lets_go():
    async def scenario(cell, client, url):
        push = {"type": "push", "arm": 0, "axes": PUSH, "grip": False, "seen": cell.clock.now}
        first = await client.ws_connect(f"{url}live")
        state = await receive(first, "state")
        assert (state["driving"], state["force"]) == (True, None)
        second = await client.ws_connect(f"{url}live")
        assert (state["another_drives"], (await receive(second, "state"))["another_drives"]) == (False, True)
        await second.send_json(push)
        await second.send_json({"type": "request", "name": "failure", "episode": 3})
        assert (await receive(second, "answer"))["done"] is True
        await second.send_json({"type": "request", "name": "confirm"})
        assert (await receive(second, "answer"))["done"] is False
        assert not cell.sticks

        bad = [push | {"axes": [2, 0, 0, 0, 0, 0]}, push | {"axes": [math.nan] * 6}, {"type": "request", "name": "x"}]
        for text in [*map(json.dumps, bad), "[", "7"]:
            await first.send_json({"type": "drive", "on": True})
            await first.send_json(push)
            await first.send_str(text)
            assert (await receive(first, "answer"))["text"].startswith("Refused")
            assert {axes for _, axes, _ in cell.sticks} == {PUSH, AT_REST}
            assert cell.sticks[-1][1] == AT_REST
        for leave in (second.close, lambda: first.send_str("x" * 20_000)):
            page = first if second.closed else second
            await page.send_json({"type": "drive", "on": True})
            await page.send_json(push)
            await until(lambda: cell.sticks[-1][1] == PUSH)
            await leave()
            await until(lambda: cell.sticks[-1][1] == AT_REST)
        assert cell.requests == [("failure", 3), "confirm"]

    run(scenario)


def test_too_many_pages_are_refused_and_can_still_stop():
    async def scenario(cell, client, url):
        pages = [await client.ws_connect(f"{url}live") for _ in range(MAX_PAGES)]
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await client.ws_connect(f"{url}live")
        await client.post(f"{url}stop")
        assert cell.requests == ["stop"]
        await asyncio.gather(*(page.close() for page in pages))

    run(scenario)


def test_silent_or_late_input_is_zero_and_a_stutter_does_not_press_the_grip_again():
    cell, page, grips = Cell(), object(), []
    clock, mux = cell.clock, TeleopMux(2, cell.clock, gripper=True)
    mux.on_press = lambda requests, is_grip: grips.append(is_grip)
    driving = Driving(lambda arm, axes, grip: mux.report(CONSOLE, axes, clock.now, [grip]), clock)
    driving.take(page)
    driving.push(page, 0, AT_REST, False, clock.now)
    driving.push(page, 0, PUSH, True, clock.now)
    clock.now += 0.15
    driving.watch()
    assert mux.stick().active
    clock.now += 0.1
    driving.watch()
    assert not mux.stick().active
    driving.push(page, 0, PUSH, True, clock.now - 0.1)
    assert mux.stick().active
    driving.push(page, 0, PUSH, True, clock.now - 0.6)
    assert not mux.stick().active
    assert grips == [True]


@pytest.mark.parametrize(("down", "up", "steps"), [(1, 3, 1), (8, 12, 1), (1, 25, 2)])
def test_a_tap_between_two_steps_is_one_step_and_a_longer_push_ends_with_its_key(down, up, steps):
    clock, pushed = ManualClock(), 0
    mux = TeleopMux(0.2, clock)
    mux.tap_seconds = 0.3
    for tick in range(1, 100):
        clock.now += 0.01
        mux.report(CONSOLE, PUSH if down <= tick < up else AT_REST, clock.now)
        if tick % 10 == 0:
            pushed += mux.stick().active
            mux.clear_grip()
    assert pushed == steps


def test_a_tap_that_no_step_takes_expires_and_other_devices_have_none():
    clock = ManualClock()
    mux = TeleopMux(0.2, clock)
    mux.tap_seconds = 0.3
    for source, kept in (("spacemouse", False), (CONSOLE, True)):
        mux.report(source, PUSH, clock.now)
        mux.report(source, AT_REST, clock.now)
        assert mux.stick().active == kept
    clock.now += 0.31
    assert not mux.stick().active


def test_the_page_vouches_for_no_other_device_and_its_button_is_never_a_verdict():
    mux, requests = TeleopMux(0.2, ManualClock(), Buttons()), []
    mux.on_press = lambda asked, grips: requests.extend(asked)
    mux.report(CONSOLE, PUSH, 0, [0])
    mux.report(CONSOLE, PUSH, 0, [1])
    assert mux.stick().active
    assert not (mux.alive)
    assert not (mux.has_moved)
    assert not requests


def test_a_console_that_keeps_failing_is_given_up(caplog, tmp_path):
    started = []

    def start(variables, descriptor):
        started.append(NodeProcess("console", tmp_path, {"PYTHONHOME": str(tmp_path)}))  # Python cannot start there
        wait_for(lambda: started[-1].status)
        return started[-1]

    caplog.set_level("INFO")
    with closing(ConsoleHost(0, start, frozen_seconds=60)) as host:
        host.poll()
        assert not started
        port = int(caplog.text.split("127.0.0.1:")[1].split("/")[0])
        with socket.create_connection(("127.0.0.1", port), 10):
            for _ in range(10):
                host.poll()
    assert len(started) == caplog.text.count("the job goes on") == 5


def test_which_jobs_have_a_console_and_that_its_teleop_needs_it():
    config = load_config(["teleop=console"])
    kinds = ("train", "record", "trials", "cell", "serve", "teach", "env", "probe")
    assert [kind for kind in kinds if Job.create(kind, config).has_operator] == list(kinds[:6])
    with pytest.raises(ConfigError, match=r"console\.enabled=true"):
        load_config(["teleop=console", "console.enabled=false"])


def actor(phase, operator="", paused=False):
    episode = {"operator": operator, "demonstrating": False}
    return {"phase": phase, "message": "", "awaits_push": False, "episode": episode, "paused": paused, "verdicts": []}


@pytest.mark.parametrize(
    ("modes", "status", "kind", "start"),
    [
        (["command"], actor("acting"), "policy", None),
        (["command"], actor("acting", "spacemouse"), "person", None),
        (["command"], actor("acting", "simulated_operator"), "simulated", None),
        (["command", "stopped"], actor("acting"), "stopped", None),
        (["stopped"], actor("needs_confirm"), "stopped", "confirm"),  # which also recovers the arm
        (["stopped"], {}, "stopped", "release"),
        (["hold"], actor("paused", paused=True), "waiting", "resume"),
        (["reset"], {}, "reset", None),
        (["hold", None], actor("acting"), "unknown", None),
    ],
)
def test_who_has_the_arm_and_what_start_does(modes, status, kind, start):
    controllers = [{"mode": mode, "reason": "a reflex", "stopped_by_request": False} if mode else {} for mode in modes]
    assert situation.who_has_control(controllers, status).kind == kind
    assert situation.offered(controllers, status).get("start") == start


def test_a_stop_names_its_real_cause_and_promises_a_hold_only_if_there_is_one():
    stopped = {"mode": "stopped", "reason": "nothing arrives on camera/eye", "stopped_by_request": False}
    recovering = actor("between")
    detail = situation.who_has_control([stopped], recovering).detail
    assert detail == "Cause: nothing arrives on camera/eye. The actor may resume by itself."
    assert situation.who_has_control([stopped], recovering | {"paused": True}).detail.endswith("until you continue.")
    asked_for = stopped | {"stopped_by_request": True, "needs_person": True}
    detail = situation.who_has_control([asked_for], recovering).detail
    assert detail == "Someone asked for it. The arm holds until you continue."


@pytest.mark.parametrize(
    ("phase", "by_request", "start"),
    [("paused", True, "continue"), ("needs_start", True, "continue"), ("paused", False, "resume")],
)
def test_one_press_ends_a_persons_stop_of_a_waiting_actor_and_never_a_fault(phase, by_request, start):
    stopped = {"mode": "stopped", "stopped_by_request": by_request}
    assert situation.offered([stopped, {"mode": "hold"}], actor(phase, paused=True))["start"] == start


def test_an_ending_job_is_finished_once_nothing_moves():
    assert situation.who_has_control([{}], {}, ending=True).title == "Finished"
    assert situation.who_has_control([{}], {}).title == "No controller"
    assert situation.who_has_control([{"mode": "reset"}], {}, ending=True).title == "Resetting"


def test_the_verdicts_stay_with_the_last_episode_while_a_hand_may_be_on_its_way():
    def targets(phase, steps, demonstrating=False):
        last = {"index": 3, "ending": "success", "verdicts": ["failure", "discard"]}
        verdicts = ["success", "failure", "discard"] if phase == "acting" else last["verdicts"]
        episode = {"index": 4, "steps": steps, "demonstrating": demonstrating}
        status = actor(phase) | {"episode": episode, "last": last, "verdicts": verdicts}
        return {name: each["index"] for name, each in situation.verdict_targets(status, 0.1).items()}

    assert targets("resetting", 0) == {"failure": 3, "discard": 3}
    assert targets("acting", 12) == {"success": 4, "failure": 3, "discard": 3}
    assert targets("acting", 15) == targets("acting", 1, True) == {"success": 4, "failure": 4, "discard": 4}


def test_the_page_states_the_task_and_how_an_episode_ends():
    peg, pose = (load_config([f"task={name}"]).task for name in ("peg_insert", "reach_pose"))
    assert briefing.state_task(peg.name, None, peg.twin_scene()).startswith("Put a square 20 mm peg 22 mm deep")
    goal = pose.goal.model_copy(update={"position": (0.5, 0, 0.25), "tolerance": 0.004})
    assert briefing.state_task(pose.name, goal, None) == "Bring the tool to within 4 mm of x 500, y 0, z 250 mm."
    ending = briefing.state_ending({"pose", "button"}, False, 10)
    assert ending == "An episode succeeds when the tool reaches its goal, and times out after 10 s."
    assert briefing.state_ending({"button"}, True, 10).startswith("Press Success")


def test_a_pause_is_no_failure():
    success, paused, timeout = (numbered_episode(ending=ending).info for ending in ("success", "paused", "timeout"))
    assert tally.rates([success, paused, timeout])["success_rate"] == 0.5
    assert tally.curves([success, paused], 100)["success_rate"] == [1]
    assert tally.curves([paused], 100) == {}


def test_the_curves_of_a_long_run_are_short_and_end_at_its_present_rates():
    ends = [numbered_episode(ending=ending, takeovers=[1]).info for ending in ("timeout", "success")]
    infos = [ends[index % 700 > 285].model_copy(update={"robot_seconds": 6 * index}) for index in range(1001)]
    curves = tally.curves(infos, 100)
    assert 50 < len(curves["robot_minutes"]) <= 100
    assert curves["robot_minutes"][-1] == 100
    assert (curves["success_rate"][0], curves["success_rate"][-1], curves["takeover_rate"][-1]) == (0, 0.75, 0.1)
    assert tally.curves([], 100) == {}
