import pytest

from tests.installation import Installation
from tests.projects import project, write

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


def test_a_run_loads_neither_celery_nor_the_price_list_and_arming_makes_the_beat_row(install, server):
    content = project(server.url, judges=1)
    del content["models"][0]["price"]
    file, beat = write(install.folder, content), "SELECT enabled FROM django_celery_beat_periodictask"
    result = install.run("runschedule", file, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("| ")[2].strip() for line in result.err.splitlines()}
    assert "pycurl" in loaded
    assert not loaded & {"celery", "genai_prices", "aiohttp", "yaml", "rest_framework"}
    assert result.json["scorecard"]["usage"]["usd"] > 0
    assert install.query(beat) == []
    assert install.run("apply", file).code == 0
    assert install.query(beat) == [(True,)]


def test_one_app_can_be_migrated_alone(tmp_path):
    with Installation(tmp_path) as fresh:
        result = fresh.run("migrate", "auth")
    assert result.code == 0, result.err
