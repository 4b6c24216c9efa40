"""`robot-rl browse` in Chromium."""

import os
import re
import shlex
import signal
from dataclasses import replace

import numpy as np
from browsing import console_url, new_page
from helpers import numbered_episode, wait_for
from playwright.sync_api import expect
from stored_episodes import MARKUP, pixels, with_video

from robot_rl.data.episodes import EpisodeStore


def test_in_chromium_an_episode_is_scrubbed_cropped_noted_and_relabelled(browser, start, cli, tmp_path):
    store = EpisodeStore(tmp_path / MARKUP)
    episode = with_video(numbered_episode(takeovers=[2, 3, 7]))
    store.add(replace(episode, info=episode.info.model_copy(update={"task": MARKUP, "operators": [MARKUP]})))
    damaged = store.folder / "cut short.safetensors"
    damaged.write_bytes(b"no")
    command = start("browse", f"path={store.folder}", "console.port=0")
    with new_page(browser) as page:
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
        program, *recrop = shlex.split(page.text_content("#crop-command"))
        effect = page.locator(".effect img[src*='step=7&crop=']").get_attribute("src")
        shown = pixels(page.request.get(url + effect).body())

        page.fill("#note", MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#list")).to_contain_text(MARKUP)
        expect(page.locator("#facts")).to_contain_text(MARKUP)
        expect(page.locator("#name")).to_have_text(MARKUP)
        assert not page.locator("img[src=x]").count()
        endings = {"Mark failure": "Failure", "Undo mark": "Time-out", "Mark success": "Success"}
        for button, ending in (endings | {"Discard": "Discarded", "Restore": "Success"}).items():
            page.dblclick(f"#verdicts >> text={button}")
            expect(page.locator("#ending")).to_have_text(ending)

        path, origin = f"{url}episodes/{store.episodes()[0].id}", {"Origin": url.rsplit("/", 2)[0]}
        for route, body in (("note", {"text": "x" * 501}), ("verdict", {"verdict": "delete"}), ("crops", "{")):
            assert page.request.post(f"{path}/{route}", data=body, headers=origin).status == 400
        assert page.request.get(f"{path}/picture?view=wrist_1&step=0&crop=0,0,nan,1").status == 400
    command.process.send_signal(signal.SIGINT)
    assert command.finish() == {"episodes": 1, "changes": 6}

    # The command that the page gave makes the very view that it showed.
    assert (program, cli(*recrop)["successes"]) == ("robot-rl", 1)
    (new,) = EpisodeStore(tmp_path / f"{MARKUP}_crop1").episodes()
    assert np.array_equal(new.load().observations["wrist_1"][7], shown)
    assert np.allclose(shown, [0, 140, 200], atol=12)


def test_a_long_list_is_filtered_and_walked_by_keys_and_keeps_its_place_and_every_note(browser, start, tmp_path):
    store = EpisodeStore(tmp_path / "episodes")
    stored = [store.add(numbered_episode(index=index)) for index in range(40)]
    os.truncate(stored[5].path, stored[5].path.stat().st_size // 2)
    command = start("browse", "path=episodes", "console.port=0")
    with new_page(browser) as page:
        page.goto(console_url(command))
        title, rows = page.locator("#title"), page.locator("#list button")
        expect(title).to_have_text("Episode 39")
        for key, index in (("End", 0), ("PageUp", 10), ("PageUp", 20), ("ArrowDown", 19)):
            page.keyboard.press(key)
            expect(title).to_have_text(f"Episode {index}")
        expect(page.locator(".effect img").first).to_have_attribute("src", re.compile(stored[19].id))
        page.keyboard.press("ArrowRight")
        expect(page.locator("#readout")).to_contain_text("Step 1 of 10")

        place = page.locator("#list [aria-current=true]").bounding_box()
        page.keyboard.press("n")
        page.keyboard.type("bent pin")
        page.click("text=Mark success")
        expect(page.locator("#list [aria-current=true]")).to_contain_text("Success10 steps · bent pin")
        assert page.locator("#list [aria-current=true]").bounding_box() == place
        page.fill("#note", "bent pin, twice")
        page.click("#list button:has-text('Episode 18')")
        expect(page.locator("#note")).to_have_value("")
        page.fill("#note", "unsaved")
        page.reload()
        wait_for(lambda: store.marks()[-1].get("text") == "unsaved")

        expect(title).to_have_text("Episode 39")
        page.keyboard.press("/")
        page.keyboard.type("twice")
        expect(rows).to_contain_text(["Episode 19"])
        expect(rows).to_have_count(1)
        page.fill("#search", "")
        page.select_option("#filter", "flagged")
        expect(rows).to_have_text(["Episode 5Time-outDamaged · 10 steps"])
        rows.click()
        expect(page.locator("#flag")).to_contain_text("cut short")
