"""Reads the YAML files that users write, and writes files that read back the same."""

import re
from pathlib import Path
from typing import Any, NoReturn

import yaml

from robot_rl.core.errors import ConfigError
from robot_rl.settings.aliases import with_current_names
from robot_rl.settings.keys import Place, current_place, takes_text

_MAX_BYTES = 256 << 10
_MAX_DEPTH = 32
_TAG = "tag:yaml.org,2002:"
# Unlike in PyYAML, 1e-3 is a number, 0123 is not 83, and 1:30 is not 90.
_WHOLE = r"(0|[1-9](_?[0-9]){0,30})"
_NUMBERS = {
    "int": re.compile(rf"[-+]?({_WHOLE}|0x[0-9a-fA-F]{{1,30}}|0o[0-7]{{1,30}}|0b[01]{{1,64}})$"),
    "float": re.compile(rf"[-+]?({_WHOLE}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$|[-+]?\.(?i:inf)$|\.(?i:nan)$"),
}
_NUMBER_STARTS = "-+.0123456789"
# Text that is copied from a web page has them, and YAML takes them for letters.
_NO_BREAK_SPACE = re.compile(rb"^ *(?:- +)*(?:[\w.]+:|-)?\xc2\xa0", re.MULTILINE)
_ADVICE = {
    "found character '\\t'": "it holds a tab, where YAML takes only spaces",
    "mapping values are not allowed": "a colon is out of place. Check the indentation, or put text in quotes",
    "could not find expected ':'": "it is not of the form 'key: value', with a space after the colon",
}


class YamlFile(dict[str, Any]):
    """A file's values, which know their lines. With `group`, the values are that group's, and lie under its name."""

    def __init__(self, path: Path, content: bytes, group: str | None = None) -> None:
        """Raises `ConfigError`, naming the file and the line."""
        self.path = path
        self.lines: dict[Place, int] = {}
        root = self._compose(content)
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{path} holds no 'key: value' lines.")
        # A file may name its group itself, as a run's config.yaml does.
        if group is None or any(key.value == group and value.id == "mapping" for key, value in root.value):
            values = self._value(root, ())
        else:
            self.lines[(group,)] = _line(root)
            values = {group: self._value(root, (group,))}
        self.update(with_current_names(values))
        self.lines = {current_place(place): line for place, line in self.lines.items()}

    @classmethod
    def read(cls, path: Path, group: str | None = None) -> "YamlFile":
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_BYTES + 1)
        except OSError as error:
            raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
        if len(content) > _MAX_BYTES:
            raise ConfigError(f"Cannot read {path}: it is larger than the limit of {_MAX_BYTES >> 10} KiB.")
        return cls(path, content, group)

    def error(self, line: int, message: str) -> ConfigError:
        return ConfigError(f"{self.path}, line {line}: {message}")

    def _compose(self, content: bytes) -> yaml.Node | None:
        if found := _NO_BREAK_SPACE.search(content):
            line = content.count(b"\n", 0, found.end()) + 1
            raise self.error(line, "it holds a no-break space, where YAML takes a plain one.")
        try:
            return yaml.compose(content, _Loader)
        except yaml.reader.ReaderError as error:
            reason = f"{error.reason}, at position {error.position}"
            raise ConfigError(f"{self.path} is not plain text ({reason}). Save it as UTF-8.") from error
        except yaml.MarkedYAMLError as error:
            # A bracket or a quote that is left open shows only further down.
            opened = error.context_mark if re.search("flow|quoted|simple key", error.context or "") else None
            problem = ", ".join(filter(None, (error.context, error.problem)))
            mark = error.problem_mark if "\\t" in problem else opened or error.problem_mark
            advice = next((advice for words, advice in _ADVICE.items() if words in problem), problem)
            raise self.error(mark.line + 1 if mark else 1, f"{advice}.") from error

    def _value(self, node: yaml.Node, place: Place) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if isinstance(node, yaml.MappingNode) and kind == "map":
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode) and kind == "seq":
            self.lines.update({(*place, index): _line(item) for index, item in enumerate(node.value)})
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode) and kind in ("null", "str", "bool", *_NUMBERS):
            return self._scalar(node, kind, place)
        raise self.error(_line(node), f"the tag '{node.tag.replace(_TAG, '!!')}' is not supported.")

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        values = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(_line(key), "a key must be a name. Put text that starts with a bracket in quotes.")
            here = (*place, key.value)
            if here in self.lines:
                raise self.error(_line(key), f"duplicate key {key.value}, first given on line {self.lines[here]}.")
            self.lines[here] = _line(key)
            values[key.value] = self._value(value, here)
        return values

    def _scalar(self, node: yaml.ScalarNode, kind: str, place: Place) -> Any:
        if kind == "null":
            return None
        if takes_text(place) or (place[-1] == "serial" and kind in _NUMBERS):  # also among a plug-in's options
            return node.value
        try:
            if kind == "int":
                return int(node.value, 0)
            return yaml.constructor.SafeConstructor().construct_object(node)
        except (ValueError, LookupError) as error:
            raise self.error(_line(node), f"'{node.value}' is not what the tag '!!{kind}' says.") from error


def dump(values: dict[str, Any], short_lists: bool = False) -> bytes:
    """With `short_lists`, a list or a mapping of plain values takes one line."""
    style = None if short_lists else False
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style).encode()


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in forms if tag.endswith(("bool", "null"))]
        for first, forms in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def fetch_more_tokens(self) -> None:
        if self.flow_level + len(self.indents) > _MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"it is over {_MAX_DEPTH} levels deep", problem_mark=self.get_mark())
        super().fetch_more_tokens()

    def parse_flow_mapping_empty_value(self) -> NoReturn:
        # YAML would read {port:/dev/a} as one key, whose value is null.
        problem = "an entry in braces is not of the form 'key: value', with a space after the colon"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.marks[-1])

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few nested ones unfold to gigabytes
            problem = "aliases are not supported. Write the value out"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.peek_event().start_mark)
        return super().compose_node(parent, index)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that either PyYAML or `YamlFile` would take for something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


for _kind, _form in _NUMBERS.items():
    _Loader.add_implicit_resolver(_TAG + _kind, _form, list(_NUMBER_STARTS))
# It is tried last, so it meets only text, such as 1e3, 089 or 0,5.
_Dumper.add_implicit_resolver(f"{_TAG}float", re.compile(r"[-+.]*[0-9]|[-+]?\.(?i:inf|nan)$"), list(_NUMBER_STARTS))
