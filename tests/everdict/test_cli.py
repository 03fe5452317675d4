import pytest

pytestmark = pytest.mark.once


def test_mistyped_command_is_bad_input_and_not_a_regression(install):
    result = install.run("runshedule", "everdict.yaml")
    assert (result.code, 'Did you mean "runschedule"' in result.err) == (2, True)


def test_crash_is_not_a_regression(install):
    result = install.run("shell", "--no-imports", "--command", "1 / 0")
    assert (result.code, "ZeroDivisionError" in result.err) == (3, True)


def test_help_says_what_each_of_our_commands_does(install):
    shown = install.run().out
    assert "runschedule      Fire a schedule now" in shown
    assert "startapp" not in shown
