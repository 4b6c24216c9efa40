"""What public_names.txt records is promised for good."""

import re

import public_names
from manual import section


def test_no_public_name_is_removed_or_renamed():
    gone = sorted(public_names.recorded() - public_names.current())
    assert not gone, "Users rely on these, so keep them beside any new names:\n" + "\n".join(gone)


def test_every_public_name_is_recorded():
    new = sorted(public_names.current() - public_names.recorded())
    assert not new, "If these are to stay for good, run `python tests/contracts/public_names.py`:\n" + "\n".join(new)


def test_each_command_takes_the_keys_that_its_help_lists(cli):
    """Keys are checked in order and before any work, so the refusal must be of the last."""
    for line in public_names.commands():
        if line.endswith("="):
            error = cli(*f"{line}{'true' if 'backward' in line else 1}".split()[1:], "no_such_key=1", fails=True)[
                "error"
            ]
            assert "no_such_key" in error, line


def test_every_documented_topic_and_service_is_found():
    text = section("reference.md", "Topics") + section("reference.md", "Services")
    cells = re.findall(r"^\| (`.*?`) \|", text, re.MULTILINE)
    documented = {re.sub(r"<\w+>", "NAME", name) for name in re.findall(r"`(.*?)`", " ".join(cells))}
    assert len(documented) > 30
    assert documented <= {line.split()[1] for line in public_names.topics_and_services()}
