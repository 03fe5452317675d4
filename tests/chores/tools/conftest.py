import pytest

from chores.tools.tool import Grant, Reach

FILES = {
    "repo/README.md": "# Read me\nSee [the guide](docs/guide.md).\n",
    "repo/docs/guide.md": "one\r\nSee [gone](gone.md)\r\nthree",
    "repo/docs/logo.png": "See \0",
    "repo/node_modules/x/README.md": "See vendored",
    "repo/service/key": "See SECRET",
    "repo-private/key": "See SECRET",
}


@pytest.fixture
def repo(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    return tmp_path / "repo"


@pytest.fixture
def reach(repo):
    return Reach({"repo": Grant(repo, writable=True), "ro": Grant(repo)}, hidden=(repo / "service",))
