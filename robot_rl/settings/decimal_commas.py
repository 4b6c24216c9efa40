"""Finds a decimal that is written with a comma, which YAML and Hydra take for text or for two numbers."""

import re
from collections.abc import Callable

from robot_rl.core.errors import ConfigError

_DECIMAL = r"[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?"
# In [0,5, 0, 0,1] the spaces show which commas part the items. In [0,0,1,1] nothing does, and all are taken to.
_SET_APART = re.compile(rf"(?<![^\s\[;]){_DECIMAL}(?=[\s\];]|,\s)")
_SPACED = re.compile(r",\s+[^\s\]]|;")
_WITH_ZERO = re.compile(r"(?<![\w.])[-+]?(0|[1-9][0-9]*),0[0-9]+(?![\w.])")


def refuse_decimal_comma(text: str, refusal: Callable[[int, str], ConfigError]) -> None:
    """Check one unquoted value, or a list of them in brackets. `refusal` takes a line of `text`, counted from 0."""
    if text.startswith("["):
        text = re.sub(r"(?<=\s)#.*", "", text)
        found = (_SPACED.search(text) and _SET_APART.search(text)) or _WITH_ZERO.search(text)
        otherwise = "put a space between two numbers"
    else:
        found, otherwise = re.fullmatch(_DECIMAL, text), "put text in quotes"
    if found:
        message = f"'{found[0]}' has a comma. Write a decimal as {found[0].replace(',', '.')}, or {otherwise}."
        raise refusal(text.count("\n", 0, found.start()), message)
