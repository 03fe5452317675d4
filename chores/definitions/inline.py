"""Reads the `chore NAME:` blocks of `agent.too`. Its other blocks are only checked for syntax."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TYPE_CHECKING

from chores.definitions.spec import ChoreSpec, Definition, Flaw, build

if TYPE_CHECKING:
    from tree_sitter import Node

FILE = "agent.too"

_HEADER = re.compile(r"(\w+)[ \t]+([^\s:]+)[ \t]*(:?)")
_OTHER_HEADER = re.compile(r"[a-z]+( [^\s:]+)?:\s*$")
_BAD_HEADER = (
    'a chore starts with "chore NAME:" on a line of its own, not indented. '
    "NAME takes lower-case letters, digits, _ and -."
)
_BAD_LINE = (
    "this line cannot be read. Indent all of a block's lines alike, and write settings as key = value."
)


@dataclass
class _Block:
    name: str
    line: int
    node: "Node | None" = None
    flaws: list[Flaw] = field(default_factory=list)


def parse_inline(text: str) -> list[Definition]:
    """Every chore, broken or not. A mistake outside any chore is a definition without a name."""
    found: dict[str, Definition] = {}
    strays = []
    for block in _blocks(text):
        if block.name in found:
            earlier = found[block.name].line
            block.flaws.append(
                Flaw(f'"{block.name}" is also defined on line {earlier}. Keep one.', block.line)
            )
        try:
            found[block.name] = Definition(block.name, FILE, block.line, _spec(block))
        except Flaw as flaw:
            broken = Definition(block.name, FILE, flaw.line, error=flaw.message)
            if block.name:
                found[block.name] = broken
            else:
                strays.append(broken)
    return [*found.values(), *strays[:1]]


def _blocks(text: str) -> list[_Block]:
    """The grammar confines an error to its line. Each is laid here to the chore that it damages."""
    import tree_sitter_toolang
    from tree_sitter import Language, Parser

    root = Parser(Language(tree_sitter_toolang.language())).parse(f"{text}\n".encode()).root_node
    rows = f"{text}\n".split("\n")
    blocks: list[_Block] = []
    current: _Block | None = None
    for node in root.children:
        line, row = _line(node), rows[_line(node) - 1]
        flaws = [Flaw(_BAD_LINE, _line(error)) for error in _errors(node)]
        if node.type == "chore":
            blocks.append(current := _Block(_text(node.child_by_field_name("name")), line, node, flaws))
        elif flaws and (name := _meant_as_chore(row)):
            blocks.append(current := _Block(name, line, flaws=[Flaw(_BAD_HEADER, line)]))
        elif node.is_error and current and not _OTHER_HEADER.match(row):
            current.flaws += flaws
        elif flaws or not node.type.endswith(("blank_line", "_comment", "_doc")):
            current = None
            blocks += [_Block("", line, flaws=flaws)] if flaws else []
    return blocks


def _meant_as_chore(row: str) -> str:
    header = _HEADER.match(row.lstrip())
    if header and (header[1] == "chore" or (header[3] and get_close_matches(header[1].lower(), ["chore"]))):
        return header[2]
    return ""


def _errors(node: "Node") -> Iterator["Node"]:
    """The first error under `node`, if there is one."""
    if node.has_error:
        while not node.is_error and (inner := next((n for n in node.children if n.has_error), None)):
            node = inner
        yield node


def _spec(block: _Block) -> ChoreSpec:
    if block.flaws or block.node is None:
        raise block.flaws[0]
    settings: dict[str, str] = {}
    lines: dict[str, int] = {}
    body = block.node.child_by_field_name("body")
    for setting in body.children_by_field_name("property") if body else []:
        if (key := _text(setting.child_by_field_name("key"))) in settings:
            raise Flaw(f'the key "{key}" appears twice. Keep one.', _line(setting))
        settings[key], lines[key] = _value(setting), _line(setting)
    content = body.child_by_field_name("content") if body else None
    return build(settings, lines, textwrap.dedent(_text(content)), _line(content or block.node))


def _value(setting: "Node") -> str:
    # The grammar starts a comment at any #, which would turn the cron field `1#2` into `1`.
    value = re.split(r"\s#", _text(setting).partition("=")[2], maxsplit=1)[0].strip()
    quoted = re.fullmatch(r""""([^"]*)"|'([^']*)'""", value)
    return value[1:-1] if quoted else value


def _text(node: "Node | None") -> str:
    return node.text.decode() if node and node.text else ""


def _line(node: "Node") -> int:
    return node.start_point[0] + 1
