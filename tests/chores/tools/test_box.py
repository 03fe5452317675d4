import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime

import jsonschema

from chores.tools.box import BUILT_IN, clipped, tools_within, use
from chores.tools.tool import Grant, Reach
from everdict.providers.chat import Message, ToolCall
from tests.chores.tools.calling import answer, error


def test_an_agent_is_offered_only_what_it_can_use(repo):
    assert set(tools_within(Reach())) == {"web_fetch", "get_current_time"}
    assert all(tool.read_only for tool in tools_within(Reach({"repo": Grant(repo)})).values())
    assert "There is no tool" in error(Reach(), "shell", command="true")


def test_each_schema_is_one_self_contained_object():
    for tool in BUILT_IN:
        jsonschema.Draft202012Validator.check_schema(tool.schema)
        assert tool.schema["type"] == "object"
        assert "$ref" not in json.dumps(tool.schema)


def test_bad_arguments_go_back_to_the_model_with_the_remedy(reach):
    assert 'Did you mean "path"' in error(reach, "read", paths="repo://a")
    assert (
        "not a JSON object" in asyncio.run(use(ToolCall("1", "read", "{"), tools_within(reach), reach)).text
    )


def test_the_time_is_told_in_the_zone_asked_for():
    reach = Reach(now=lambda: datetime(2027, 1, 1, 20, tzinfo=UTC))
    told = json.loads(answer(reach, "get_current_time", timezone="Asia/Seoul"))
    assert told == {"time": "2027-01-02T05:00:00+09:00", "weekday": "Saturday", "timezone": "Asia/Seoul"}
    assert "Asia/Seoul" in error(reach, "get_current_time", timezone="Seoul")


def test_the_shell_runs_in_a_grant_without_the_services_environment(reach, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "secret")
    reach = replace(reach, shell=True)
    assert answer(reach, "shell", command='echo *.md "$PROVIDER_KEY"', path="repo://docs") == "guide.md \n"
    assert "code 3.\nno" in error(reach, "shell", command="echo no >&2; exit 3")
    assert "timed out" in error(reach, "shell", command="sleep 60", timeout=0.05)


def test_a_clipped_result_says_where_it_was_cut():
    assert (
        clipped(Message("tool", "ab\ncd\nef"), 7).text == "ab\ncd\ne\n[Cut after 2 lines, 7 of 8 characters.]"
    )
