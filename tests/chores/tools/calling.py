import asyncio

from chores.tools.box import tools_within, use
from everdict.providers.chat import ToolCall


def call(reach, name, **arguments):
    return asyncio.run(use(ToolCall("1", name, arguments), tools_within(reach), reach))


def answer(reach, name, **arguments):
    result = call(reach, name, **arguments)
    assert not result.is_error, result.text
    return result.text


def error(reach, name, **arguments):
    result = call(reach, name, **arguments)
    assert result.is_error, result.text
    return result.text
