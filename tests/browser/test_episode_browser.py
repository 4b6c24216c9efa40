"""`robot-rl browse` in Chromium."""

import shlex
import signal
from dataclasses import replace

import numpy as np
from browsing import chromium, console_url, new_page
from helpers import numbered_episode
from playwright.sync_api import expect
from stored_episodes import MARKUP, pixels, with_video

from robot_rl.data.episodes import EpisodeStore


def test_in_chromium_an_episode_is_scrubbed_cropped_noted_and_relabelled(start, cli, tmp_path):
    store = EpisodeStore(tmp_path / MARKUP)
    episode = with_video(numbered_episode(takeovers=[2, 3, 7]))
    store.add(replace(episode, info=episode.info.model_copy(update={"task": MARKUP, "operators": [MARKUP]})))
    damaged = store.folder / "cut short.safetensors"
    damaged.write_bytes(b"no")
    command = start("browse", f"path={store.folder}", "console.port=0")
    with chromium() as browser, new_page(browser) as page:
        page.goto(url := console_url(command))
        expect(page.locator("#damaged")).to_contain_text("cut short.safetensors")
        damaged.unlink()
        expect(page.locator("#traces .shapelayer path")).to_have_count(2)  # the takeovers
        expect(page.locator("#traces .trace")).to_have_count(8)  # six actions, the force and the reward
        page.fill("#scrub", "7")
        expect(page.locator("#readout")).to_have_text("Step 7 of 10 · 0.7 s · 0.0 N · operator")

        frame = page.locator(".source").first.bounding_box()
        page.mouse.move(frame["x"] + 0.6 * frame["width"], frame["y"] + 0.2 * frame["height"])
        page.mouse.down()
        page.mouse.move(frame["x"] + 0.9 * frame["width"], frame["y"] + 0.8 * frame["height"])
        page.mouse.up()
        expect(page.locator("#crop-keys")).to_contain_text("camera.crops.wrist_1.box=[0.")
        keys = shlex.split(page.text_content("#crop-keys"))
        effect = page.locator(".effect img[src*='step=7&crop=']").get_attribute("src")
        shown = pixels(page.request.get(url + effect).body())

        page.fill("#note", MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#list")).to_contain_text(MARKUP)
        expect(page.locator("#facts")).to_contain_text(MARKUP)
        expect(page.locator("#name")).to_have_text(MARKUP)
        assert not page.locator("img[src=x]").count()
        for button, ending in (("Mark success", "Success"), ("Discard", "Discarded"), ("Restore", "Success")):
            page.click(f"#verdicts >> text={button}")
            expect(page.locator("#ending")).to_have_text(ending)

        path, origin = f"{url}episodes/{store.episodes()[0].id}", {"Origin": url.rsplit("/", 2)[0]}
        for route, body in (("note", {"text": "x" * 501}), ("verdict", {"verdict": "delete"}), ("crops", "{")):
            assert page.request.post(f"{path}/{route}", data=body, headers=origin).status == 400
        assert page.request.get(f"{path}/picture?view=wrist_1&step=0&crop=0,0,nan,1").status == 400
    command.process.send_signal(signal.SIGINT)
    assert command.finish() == {"episodes": 1, "changes": 4}

    # The keys that the page gave make the very view that it showed.
    assert cli("data", "recrop", f"path={store.folder}", "out=new", *keys)["successes"] == 1
    assert np.array_equal(EpisodeStore(tmp_path / "new").episodes()[0].load().observations["wrist_1"][7], shown)
    assert np.allclose(shown, [0, 140, 200], atol=12)
