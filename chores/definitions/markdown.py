"""Reads `chores/NAME.md`: optional settings between two `---` lines, then the chore's text."""

import re

from chores.definitions.spec import ChoreSpec, Flaw, build
from everdict.errors import Invalid

_OPENING = re.compile(r"\s*-{3,}[^\S\n]*(?:\n|\Z)")
_CLOSING = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)
_KEY = re.compile(r"""\s*["']?([^\s:"']+)["']?\s*:""")
# People write `*/5 * * * *`, `@daily` and `Links: weekly` without the quotes that YAML wants there.
_UNQUOTED = re.compile(
    r"""^(schedule(?=:[ \t]+[*@])|title(?=:[ \t]+[^\s"'>|].*: )):[ \t]+(.*)""", re.MULTILINE
)


def parse_markdown(text: str) -> ChoreSpec:
    if not (opening := _OPENING.match(text)):
        return build({}, {}, text, 1)
    first = text.count("\n", 0, opening.end()) + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Flaw("the settings are never closed. Put a --- line after them.", max(first - 1, 1))
    block = text[opening.end() : closing.start()]
    lines = {key[1]: n for n, row in enumerate(block.split("\n"), first) if (key := _KEY.match(row))}
    return build(_settings(block, first), lines, text[closing.end() :], first + block.count("\n"))


def _settings(block: str, first: int) -> dict[str, object]:
    from everdict.specs.yaml_text import load_yaml

    try:
        settings = load_yaml(_UNQUOTED.sub(_quoted, block))
    except Invalid as refusal:
        raise Flaw(refusal.message, first - 1 + int(refusal.field.removeprefix("line ") or 1)) from None
    if not isinstance(settings, dict | None):
        raise Flaw('write each setting as "key: value", with a space after the colon.', first)
    return settings or {}


def _quoted(setting: re.Match[str]) -> str:
    value = setting[2].partition(" #")[0].strip().replace("'", "''")
    return f"{setting[1]}: '{value}'"
