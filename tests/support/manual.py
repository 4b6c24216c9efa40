"""The pages of the manual, and their code blocks."""

import re

from helpers import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(language, name="*"):
    texts = [text for path, text in PAGES.items() if path.match(name)]
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def section(name, title):
    """What stands under a heading of the second level."""
    return PAGES[ROOT / "docs" / name].split(f"\n## {title}\n")[1].split("\n## ")[0]
