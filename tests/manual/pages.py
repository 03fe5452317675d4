"""Reads the README and docs/, and keeps track of which examples a test runs."""

import re

import pytest

from tests.installation import ROOT

_FENCE = re.compile(r"^ *```.*\n((?s:.*?))^ *```$", re.MULTILINE)

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXT = {path.name: text for path, text in PAGES.items()}
EXAMPLES = [(page, block) for page, text in TEXT.items() for block in _FENCE.findall(text)]
RUN = set()


def prose(text):
    return _FENCE.sub("", text)


def runs(page, **phrases):
    """Hands a test examples from a page. Each argument is the one fenced block that holds its phrase."""
    blocks = []
    for phrase in phrases.values():
        found = [block for name, block in EXAMPLES if name == page and phrase in block]
        assert len(found) == 1, f'{len(found)} examples in {page} hold "{phrase}".'
        blocks += found
    RUN.update((page, block) for block in blocks)
    return pytest.mark.parametrize(list(phrases), [blocks], ids=[page])
