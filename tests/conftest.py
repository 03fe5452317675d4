"""`pytest` runs on SQLite. With EVERDICT_TEST_CLUSTER=1 it runs on private PostgreSQL and Redis servers."""

import io
import math
import os
import shutil
import signal

import pytest
from django.conf import settings
from django.core.management import call_command

from everdict import outbound
from everdict.workspaces.access import Actor, Role, open_workspace
from schedules.engine import shutdown
from tests.installation import Installation, Result
from tests.projects import agreeable, write
from tests.servers.databases import Postgres, Redis
from tests.servers.mock import Mock


def pytest_configure():
    # A suite started in the background ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    elsewhere = "once" if settings.ON_POSTGRES else "cluster"
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker("cluster")
    left_out = {item for item in items if item.get_closest_marker(elsewhere)}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_runtest_setup(item):
    if item.get_closest_marker("browser") and not shutil.which("chromium"):
        pytest.skip("Chromium is not on the PATH.")


def pytest_terminal_summary(terminalreporter):
    if os.environ.get("EVERDICT_TEST_STRICT") and terminalreporter.stats.get("skipped"):
        terminalreporter.write_line("EVERDICT_TEST_STRICT makes a skipped test a failure.", red=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("EVERDICT_TEST_STRICT") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request, django_db_modify_db_settings_parallel_suffix):
    if settings.ON_POSTGRES:
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgres").port


@pytest.fixture(autouse=True)
def _fresh_process_state(monkeypatch):
    monkeypatch.setattr(shutdown, "deadline", math.inf)
    outbound._shared.cache_clear()


@pytest.fixture
def operator(db):
    """The operator, in the workspace `default`. A test that works on a run also needs `transactional_db`."""
    return Actor(open_workspace("default"), Role.OPERATOR)


@pytest.fixture
def server():
    """An agent that echoes, and a model whose verdicts all pass. Set `script` to change that."""
    with Mock(agreeable) as mock:
        yield mock


@pytest.fixture
def cli(transactional_db, monkeypatch):
    """Runs a command in this process, on the test database, with short pauses between retries."""
    monkeypatch.setattr(outbound.Http.__init__, "__defaults__", (0.01,))

    def run(*arguments):
        out, err, code = io.StringIO(), io.StringIO(), 0
        try:
            call_command(*map(str, arguments), stdout=out, stderr=err)
        except SystemExit as exit:
            code = exit.code
        return Result(code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def run(cli, tmp_path):
    """`runschedule --json` on a project given as a dict."""
    return lambda content, *options: cli("runschedule", write(tmp_path, content), "--json", *options)


@pytest.fixture(scope="session")
def _migrated(request, tmp_path_factory):
    """A migrated database for others to copy, which is much quicker than migrating."""
    with Installation(tmp_path_factory.mktemp("migrated")) as template:
        name = None
        if settings.ON_POSTGRES:
            name = request.getfixturevalue("postgres").new_database()
            template.env["EVERDICT_DATABASE_URL"] = request.getfixturevalue("postgres").url(name)
        result = template.run("migrate")
        assert result.code == 0, result.err
    return name or template.home


@pytest.fixture
def install(request, tmp_path, _migrated):
    """An embedded installation, run as real processes."""
    with Installation(tmp_path) as installation:
        if settings.ON_POSTGRES:
            server = request.getfixturevalue("postgres")
            installation.env["EVERDICT_DATABASE_URL"] = server.url(server.new_database(_migrated))
        else:
            shutil.copytree(_migrated, installation.home)
        yield installation


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def cluster(redis, install):
    """An installation on PostgreSQL and Redis. Start its workers with `cluster.worker()`."""
    install.env |= {"EVERDICT_BROKER_URL": redis.url, "EVERDICT_SECRET_KEY": "test-key-" * 8}
    return install
