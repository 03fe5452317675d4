"""The examples in the manual's pages on agents, chores and sessions."""

import re

from chores.definitions.inline import parse_inline
from chores.definitions.markdown import parse_markdown
from everdict.documents import load
from tests.chores.sessions.conftest import Talk
from tests.chores.stage import model
from tests.everdict.api.calling import Caller
from tests.installation import ROOT


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_definitions_are_valid():
    assert [parse_markdown(text).one_off for text in examples("chores.md", "markdown")] == [False, False]
    assert [found.error for text in examples("chores.md", "too") for found in parse_inline(text)] == [""]


def test_the_requests_are_accepted(stage):
    api = Caller("manual")
    api.define({"models": [model(stage.server.url, id="gpt")], **load(examples("agents.md", "yaml")[0])})
    talk = Talk(api)
    schedule, monitor = map(load, examples("sessions.md", "json"))
    assert (
        talk.post("schedules", **schedule).status_code == talk.post("monitors", **monitor).status_code == 201
    )
