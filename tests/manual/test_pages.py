"""The manual leaves nothing out, and points at nothing that is not there."""

import re
from argparse import SUPPRESS, _SubParsersAction
from importlib import import_module
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from everdict.command import Command
from tests.everdict.api.calling import Caller
from tests.installation import ROOT
from tests.manual.pages import EXAMPLES, PAGES, RUN, TEXT, prose

pytestmark = pytest.mark.once

PACKAGES = ("everdict", "schedules", "evaluation", "chores")
NOT_RUN_HERE = {
    ("README.md", "python3 -m venv"): "It installs packages. .ci/run runs it.",
    ("architecture.md", "flowchart"): "It is a diagram.",
    ("guarantees.md", "tests.faults.storm"): "It takes minutes. The tests run its short form.",
    ("deployment.md", "docker compose up"): "It needs Docker.",
}


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)(.*?)\)", prose(PAGES[page])):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def vocabulary(parser):
    """A command's options and actions."""
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, child in action.choices.items():
                yield from (name, *vocabulary(child))
        elif action.help != SUPPRESS:
            yield from (option for option in action.option_strings if option.startswith("--"))


def test_every_example_is_run_or_excused():
    for module in Path(__file__).parent.glob("test_*.py"):
        import_module(f"{__package__}.{module.stem}")
    excused = {
        (page, block)
        for page, block in EXAMPLES
        for name, phrase in NOT_RUN_HERE
        if page == name and phrase in block
    }
    assert set(EXAMPLES) - RUN - excused == set()


def test_every_link_resolves():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target.read_text()))
    ]
    assert broken == []


def test_every_source_path_exists():
    named = re.findall(rf"`((?:{'|'.join(PACKAGES)}|tests|examples|benchmarks|\.ci)/[\w./-]*)`", str(TEXT))
    assert named
    assert [path for path in named if "NAME" not in path and not (ROOT / path).exists()] == []


def test_every_command_is_listed_and_its_options_are_named():
    words, missing = set(re.findall(r"[\w-]+", " ".join(TEXT.values()))), []
    for name, app in get_commands().items():
        if app.startswith(PACKAGES) and isinstance(command := load_command_class(app, name), Command):
            missing += [name] * (f"`everdict {name}`" not in TEXT["commands.md"])
            parser = command.create_parser("everdict", name)
            missing += [f"{name} {word}" for word in set(vocabulary(parser)) - words]
    assert missing == []


def test_the_settings_page_lists_the_variables_that_the_code_reads():
    code = "".join(path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    read, listed = (set(re.findall(r"EVERDICT_\w+", text)) for text in (code, TEXT["settings.md"]))
    assert read == listed


def test_some_page_names_all_the_parts_of_each_endpoint(db):
    paths = Caller().get("/schema").json()["paths"]
    parts = {path: re.findall(r"/[\w.]+", path) for path in paths}
    named = [set(re.findall(r"/[a-z]+(?:\.[a-z]+)?", text)) for text in TEXT.values()]
    assert paths
    assert [path for path in paths if not any(page.issuperset(parts[path]) for page in named)] == []
