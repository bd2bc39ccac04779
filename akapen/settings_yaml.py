"""YAML as people type it: what was typed is what is read, and nothing can blow up."""

from __future__ import annotations

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

MAX_CHARS = 200_000
MAX_DEPTH = 32
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels, or an alias refers to itself"

_TAG = "tag:yaml.org,2002:"
_PLAIN_DATA = {_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")}
_NUMBERS = (_TAG + "int", _TAG + "float")
_USUAL_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.(0|[0-9]*[1-9]))?")
_LEADING_ZERO = re.compile(r"0[0-9_]+")
_TEXT_SETTINGS = ("locked", "inputs", "phrases")

_SPACES = " \t\u3000\xa0"
_RUN_ON_KEY = re.compile(r"([A-Za-z_]\w*)\s*[:：]")
# Quoted text and comments come first, so that they are left alone.
_TYPED_KEY = re.compile(
    r"""(?<!\w)"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*'|(?<!\S)#.*"""
    rf"|(?P<lead>^ *(?:- )?|[{{,][{_SPACES}]*)(?P<key>[^\W\d]\w*)[{_SPACES}]*(?:：|:(?!//))[{_SPACES}]*"
)
_BLOCK_TEXT = re.compile(r"[:-] +[|>][-+0-9]* *(#.*)?$")


class Unreadable(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line + 1}: {cause}")


def parse(text: str) -> tuple[Node | None, Any]:
    """The tree of nodes, which know their lines, and the data."""
    if len(text) > MAX_CHARS:
        raise Unreadable(0, f"the file is longer than the limit of {MAX_CHARS:,} characters")
    yaml = YAML(typ="safe", pure=True)
    try:
        if (root := yaml.compose(text)) is None:
            return None, None
        _Walk().visit(root, 0)
        return root, yaml.constructor.construct_document(root)
    except ReaderError as error:
        cause = f"has the control character U+{error.character:04X}; remove it"
        raise Unreadable(text.count("\n", 0, error.position), cause) from None
    except YAMLError as error:
        raise _explained(error, text.split("\n")) from None
    except RecursionError:
        raise Unreadable(0, _TOO_DEEP) from None
    except (ValueError, KeyError, TypeError, AssertionError):
        raise Unreadable(
            0, "a value does not suit its !!tag or %directive, or is too long a number"
        ) from None


def retyped(text: str) -> str:
    """With plain spaces and colons where YAML needs them. Tabs are kept if their width would matter."""
    lines = text.splitlines() if "\r" in text and "\n" not in text else text.split("\n")
    tab = "\t" if any(line.startswith(" ") for line in lines) else "  "
    block: int | None = None
    for at, line in enumerate(lines):
        # A fence is left over from pasting.
        line = "" if line.startswith("```") else line
        body = line.lstrip(_SPACES)
        indent = line[: len(line) - len(body)].translate({0x3000: "  ", 0xA0: " ", 9: tab})
        if block is None or (body.strip() and len(indent) <= block):
            body = re.sub(rf"^-[{_SPACES}]", "- ", body.rstrip(_SPACES + "\r"))
            body = _TYPED_KEY.sub(lambda m: f"{m['lead']}{m['key']}: " if m["key"] else m[0], body)
            body = re.sub(rf"(?<=[\]}}\"',])[{_SPACES}]+(?=[#\"'\[{{])", " ", body)
            block = len(indent) + 2 * body.startswith("- ") if _BLOCK_TEXT.search(body) else None
        lines[at] = indent + body if body.strip() else ""
    return "\n".join(lines)


def _explained(error: YAMLError, lines: list[str]) -> Unreadable:
    marks = [mark for name in ("problem_mark", "context_mark") if (mark := getattr(error, name, None))]
    for mark in marks:
        line = "".join(lines[mark.line : mark.line + 1])
        if "\t" in line[: len(line) - len(line.lstrip())]:
            return Unreadable(mark.line, "is indented with a tab; use spaces")
        if found := re.search("[：\u3000\xa0，｛｝［］“”]", line):
            return Unreadable(mark.line, f'has "{found[0]}" (U+{ord(found[0]):04X}); type it in plain ASCII')
    cause = str(getattr(error, "problem", None) or "is not valid YAML").replace("but found", "found")
    if len(marks) == 2 and marks[1].line != marks[0].line:
        cause += f" (in what begins on line {marks[1].line + 1})"
    return Unreadable(marks[0].line if marks else 0, cause)


class _Walk:
    """Visits an aliased node each time that it is used, so its size is what later code would meet."""

    def __init__(self) -> None:
        self._size = 0

    def visit(self, node: Node, depth: int, setting: str = "") -> None:
        line = node.start_mark.line
        self._size += 1 + (len(node.value) if isinstance(node, ScalarNode) else 0)
        if self._size > MAX_CHARS:
            raise Unreadable(line, f"aliases expand past the limit of {MAX_CHARS:,} characters")
        if depth > MAX_DEPTH:
            raise Unreadable(line, _TOO_DEEP)
        if isinstance(node, ScalarNode):
            _as_typed(node, setting)
        elif isinstance(node, MappingNode):
            self._mapping(node, depth)
        else:
            for item in node.value:
                self.visit(item, depth + 1, setting)
        if str(node.tag) not in _PLAIN_DATA:
            raise Unreadable(line, "a value that begins with ! must be in quotes")

    def _mapping(self, node: MappingNode, depth: int) -> None:
        seen: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line
            if not isinstance(key, ScalarNode):
                raise Unreadable(line, "text that begins with {{ or [ must be in quotes")
            if key.style is None and key.value != key.value.lstrip():
                raise Unreadable(line, "has a full-width or no-break space before a key; use plain spaces")
            if key.style is None and value.value == "" and (match := _RUN_ON_KEY.match(key.value)):
                raise Unreadable(line, f'"{match[1]}" needs a plain colon and a space after it')
            if key.value != "<<":
                key.tag = _TAG + "str"
            self.visit(key, depth + 1)
            if key.value in seen:
                raise Unreadable(line, f'"{key.value}" is already set on line {seen[key.value] + 1}')
            seen[key.value] = line
            self.visit(value, depth + 1, key.value)
        settings = {key.value: value.value for key, value in node.value}
        if isinstance(settings.get("enum"), list) and settings.get("type") not in ("number", "integer"):
            labels = [each for each in settings["enum"] if isinstance(each, ScalarNode)]
            # Among labels, 010, 1.10 and 1e3 are names, and then so are their neighbours.
            numeric = [e for e in labels if str(e.tag) in _NUMBERS or _LEADING_ZERO.fullmatch(e.value)]
            if settings.get("type") == "string" or not all(_USUAL_NUMBER.fullmatch(e.value) for e in numeric):
                for each in labels if settings.get("type") == "string" else numeric:
                    each.tag = _TAG + "str"


def _as_typed(node: ScalarNode, setting: str) -> None:
    if node.style is not None:
        return
    node.value = node.value.strip()
    tag = str(node.tag).removeprefix(_TAG)
    is_name = setting in _TEXT_SETTINGS and tag in ("int", "float", "bool")
    if is_name or tag in ("timestamp", "value") or _LEADING_ZERO.fullmatch(node.value):
        node.tag = _TAG + "str"
