import os
from dataclasses import replace

import pytest

from tests.chores.tools.calling import answer, error


def test_list_shows_addresses_and_leaves_out_the_service_home(reach):
    assert answer(reach, "list", path="repo://").split() == [
        "repo://README.md",
        "repo://docs/",
        "repo://node_modules/",
    ]


def test_read_can_start_at_a_line(reach):
    assert answer(reach, "read", path="repo://docs/../docs/guide.md", line=3) == "three"
    assert "ends at line 3" in error(reach, "read", path="repo://docs/guide.md", line=4)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("repo://gone.md", "No such file"),
        ("repo://docs", "Use list"),
        ("repo://pipe", "not a regular file"),
        ("repo://docs/logo.png", "not a text file"),
        ("rep://README.md", 'Did you mean "repo://"'),
        ("repo://" + "x" * 300, "too long"),
    ],
)
def test_read_says_why_it_cannot_without_naming_host_paths(reach, repo, path, words):
    os.mkfifo(repo / "pipe")
    text = error(reach, "read", path=path)
    assert words in text
    assert str(repo) not in text


@pytest.fixture
def links(repo):
    (repo / "out").symlink_to(repo.parent / "repo-private")
    (repo / "leak").symlink_to(repo.parent / "repo-private/key")
    (repo / "inner").symlink_to("service")
    (repo / "loop").symlink_to("loop")


@pytest.mark.usefixtures("links")
@pytest.mark.parametrize(
    "path",
    [
        "repo://../repo-private/key",
        "repo://{outside}",
        "{outside}",
        "repo://out/key",
        "repo://leak",
        "repo://loop/../out/key",
        "repo://service/key",
        "repo://inner/key",
    ],
)
def test_no_tool_leaves_its_grant_or_enters_the_service_home(reach, repo, path):
    path = path.format(outside=repo.parent / "repo-private/key")
    refusals = [
        error(reach, "read", path=path),
        error(reach, "list", path=path.removesuffix("key")),
        error(reach, "glob", pattern=path),
        error(reach, "search", pattern="See", path=path),
        error(reach, "write", path=path, content="changed"),
    ]
    assert not any("SECRET" in text for text in refusals)
    assert {key.read_text() for key in (repo / "service/key", repo / "out/key")} == {"See SECRET"}


@pytest.mark.usefixtures("links")
def test_search_skips_links_binaries_vendored_code_and_the_service_home(reach):
    assert answer(reach, "search", pattern="^See", path="repo://").splitlines() == [
        "repo://README.md:2: See [the guide](docs/guide.md).",
        "repo://docs/guide.md:2: See [gone](gone.md)",
    ]
    assert answer(reach, "glob", pattern="repo://*/key") == "Nothing matches."


def test_a_link_that_stays_inside_is_followed(reach, repo):
    (repo / "manual").symlink_to("docs")
    assert answer(reach, "read", path="repo://manual/guide.md").startswith("one")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("**/*.md", ["README.md", "docs/guide.md"]),
        ("**/**/g?ide.[m]d", ["docs/guide.md"]),
        ("*.md", ["README.md"]),
        ("docs/guide.md", ["docs/guide.md"]),
        ("node_modules/**/*.md", ["node_modules/x/README.md"]),
    ],
)
def test_glob_finds_each_match_once(reach, pattern, found):
    assert answer(reach, "glob", pattern=f"repo://{pattern}").split() == [f"repo://{name}" for name in found]


def test_search_bounds_its_matches_and_its_time(reach, repo):
    (repo / "many").write_text(("a" * 60 + "!\n") * 600)
    assert "Stopped after 500 matches" in answer(reach, "search", pattern="a", path="repo://many")
    assert "took too long" in error(
        replace(reach, seconds=0.05), "search", pattern="(a|aa)+$", path="repo://many"
    )
    assert "not a regular expression" in error(reach, "search", pattern="(", path="repo://")


def test_write_makes_folders_and_keeps_a_file_mode(reach, repo):
    answer(reach, "write", path="repo://new/run.sh", content="one")
    (repo / "new/run.sh").chmod(0o755)
    answer(reach, "write", path="repo://new/run.sh", content="twö")
    assert [(file.read_text(), file.stat().st_mode & 0o777) for file in (repo / "new").iterdir()] == [
        ("twö", 0o755)
    ]


@pytest.mark.parametrize(
    ("path", "words"),
    [("ro://a", "read-only"), ("repo://.git/hooks/a", ".git"), ("repo://", "is a directory")],
)
def test_write_refuses(reach, repo, path, words):
    assert words in error(reach, "write", path=path, content="x")
    assert not list(repo.rglob("a"))
