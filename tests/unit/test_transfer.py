"""The protocol between cells and their learner, without ROS."""

import json

import numpy as np
import pytest
from helpers import numbered_episode

from robot_rl.core.errors import ConfigError, DataError
from robot_rl.data.episodes import pack_episode
from robot_rl.data.link import transfer
from robot_rl.data.link.authentication import Signer


def exchange(outbox, inbox, stored, now):
    """One status and its answer, with nothing lost. Returns the bytes sent."""
    status = inbox.status()
    message = outbox.next_message(now) if outbox.accept_status(status) else outbox.handshake(status)
    if message and (whole := inbox.receive(message)):
        stored[whole[0]] = whole[1]
    return len(message or "")


def test_the_episodes_of_three_cells_cross_a_lossy_link_intact_and_once(monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 5000)
    payloads, stored, rng = (
        dict(pack_episode(numbered_episode(first)) for first in range(9)),
        {},
        np.random.default_rng(0),
    )
    outboxes, inbox, statuses = [transfer.Outbox("run", name) for name in "abc"], transfer.Inbox("run", stored), []
    for number, (payload_id, blob) in enumerate(payloads.items()):
        for outbox in outboxes[number % 3 :][:2]:  # cells may bring the same demos
            outbox.add(payload_id, lambda blob=blob: blob)
    for now in range(600):
        statuses.append(inbox.status())
        for outbox in outboxes:
            status = statuses[-1] if rng.random() < 0.5 else statuses[rng.integers(len(statuses))]  # or a late one
            message = outbox.next_message(now) if outbox.accept_status(status) else outbox.handshake(status)
            for _ in range(rng.integers(3) if message else 0):  # lost, delivered or doubled
                if whole := inbox.receive(message):
                    assert whole[0] not in stored
                    stored[whole[0]] = whole[1]
        if now < 300 and rng.random() < 0.03:
            inbox = transfer.Inbox("run", stored)  # the learner restarts
    assert stored == payloads
    assert not any(outboxes)


def test_an_excerpt_gives_way_to_an_episode_and_is_not_kept_for_a_new_learner(monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 10)
    outbox, stored = transfer.Outbox("run", "cell"), {}
    inbox = transfer.Inbox("run", stored)
    outbox.add_excerpt("sent", b"a")
    for now in range(3):
        exchange(outbox, inbox, stored, now)
    outbox.add_excerpt("half sent", b"b" * 20)
    exchange(outbox, inbox, stored, 3)
    outbox.add("episode", lambda: b"c")
    exchange(outbox, inbox, stored, 4)
    assert list(stored) == ["sent", "episode"]
    stored.clear()
    inbox = transfer.Inbox("run", stored)
    for now in range(5, 12):
        exchange(outbox, inbox, stored, now)
    assert list(stored) == ["episode"]


def test_a_new_learner_is_sent_only_what_it_lacks_and_its_status_stays_small():
    outbox, stored = transfer.Outbox("run", "cell"), {}
    for number in range(400):
        outbox.add(*transfer.note(discard=str(number)))
    inbox = transfer.Inbox("run", stored)
    for now in range(402):
        exchange(outbox, inbox, stored, now)
    assert (len(stored), len(outbox)) == (400, 0)
    assert len(json.dumps(inbox.status())) < 4000
    stored.popitem()
    inbox = transfer.Inbox("run", stored)
    for now in range(20):
        exchange(outbox, inbox, stored, now)
    assert (len(stored), len(outbox)) == (400, 0)


def test_messages_recorded_in_an_earlier_run_achieve_nothing():
    outbox, inbox = transfer.Outbox("run", "cell"), transfer.Inbox("run", {})
    outbox.add(*transfer.note(demos=0))
    exchange(outbox, inbox, {}, 0)
    assert outbox.accept_status(status := inbox.status())
    chunk = outbox.next_message(0)
    assert not outbox.accept_status(status)
    assert not transfer.Outbox("run", "cell").accept_status(status)
    assert transfer.Inbox("run", {}).receive(chunk) is None
    assert inbox.receive(chunk)
    with pytest.raises(DataError, match="belongs to run run"):
        transfer.Inbox("other", {}).receive(chunk)


def test_a_refused_payload_does_not_hold_up_the_next():
    outbox, inbox, stored = transfer.Outbox("run", "cell"), transfer.Inbox("run", {}), {}
    (bad, _), (good, _) = notes = [transfer.note(demos=count) for count in (1, 2)]
    for each in notes:
        outbox.add(*each)
    inbox.refuse(bad, "It is damaged.")
    for now in range(2):
        exchange(outbox, inbox, stored, now)
    assert (list(stored), outbox.refused) == ([good], {bad: "It is damaged."})


def test_a_signature_holds_only_for_its_key_topic_and_content():
    signer, other = Signer(b"a" * 32), Signer(b"b" * 32)
    message, status = signer.sign("topic", b"content"), signer.sign_json("topic", {"q": 0.1, "cell": "é"})
    assert signer.verify("topic", message) == b"content"
    assert signer.verify_json("topic", json.dumps(status)) == {"q": 0.1, "cell": "é"}
    for forged in (other.sign("topic", b"content"), signer.sign("another", b"content"), b"C" + message[1:], b""):
        with pytest.raises(DataError, match="key"):
            signer.verify("topic", forged)
    for text in (json.dumps(status | {"q": 0.2}), json.dumps(status | {"seal": "\ud800"}), "{}", "7", "[" * 100_000):
        with pytest.raises(DataError):
            signer.verify_json("topic", text)


def test_a_key_file_may_be_saved_by_any_editor_and_must_be_long_enough(tmp_path):
    path = tmp_path / "lab.key"
    path.write_bytes(b"\xef\xbb\xbf" + b"a" * 32 + b"\r\n")
    assert Signer.read(str(path)).sign("topic", b"") == Signer(b"a" * 32).sign("topic", b"")
    for content in (b"secret", b" " * 64, b"a" * 5000):
        path.write_bytes(content)
        with pytest.raises(ConfigError, match="from 32 to 4096 bytes"):
            Signer.read(str(path))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn"], "fleet.key_file= is missing"),
        (["learn", "fleet.key_file=none.key"], "none.key is not a file"),
        (["train", "fleet.peers=[127.0.0.1]"], "peers need fleet.key_file"),
        (["train", "fleet.key_file=lab.key", "transport=local"], "needs transport=ros"),
        (["train", "fleet.key_file=lab.key", "namespace=fleet"], "is the learner's"),
    ],
)
def test_a_fleet_that_cannot_work_is_refused_before_any_folder_is_made(cli, tmp_path, arguments, message):
    assert message in cli(*arguments, fails=True)["error"]
    assert not (tmp_path / "runs").exists()
