import pytest

from tests.chores.stage import Stage


@pytest.fixture
def stage(cli, operator, server, settings, tmp_path):
    """The agent eve, with both drivers on. Its model answers "Done." until the test scripts it."""
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    server.script = "Done."
    return Stage(operator, server)


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param
