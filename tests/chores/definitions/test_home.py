import os

import pytest

from chores.definitions.home import Home


@pytest.fixture
def home(tmp_path):
    (tmp_path / "chores").mkdir()
    return Home(tmp_path)


def save(home, file, text):
    (home.path / file).write_bytes(text.encode() if isinstance(text, str) else text)


def bodies(home):
    return {name: found.spec and found.spec.body for name, found in home.read().chores.items()}


def test_an_inline_chore_wins_even_when_it_is_broken(home):
    save(home, "chores/a.md", "Markdown.")
    save(home, "agent.too", "chore a:\n  Inline.")
    assert bodies(home) == {"a": "Inline."}
    save(home, "agent.too", "chore a\n  Inline.")
    assert bodies(home) == {"a": None}
    save(home, "agent.too", "")
    assert bodies(home) == {"a": "Markdown."}


def test_each_of_many_quick_edits_of_one_size_is_noticed(home):
    for digit in "0123456789":
        save(home, "chores/a.md", digit)
        assert bodies(home) == {"a": digit}
    (home.path / "chores/a.md").unlink()
    assert bodies(home) == {}


def test_a_file_saved_on_windows_is_the_same_chore(home):
    text = "---\ntitle: É\n---\nOne.\nTwo.\n"
    save(home, "chores/a.md", text)
    save(home, "chores/b.md", text.replace("\n", "\r\n").encode("utf-8-sig"))
    chores = home.read().chores
    assert chores["a"].spec == chores["b"].spec is not None


@pytest.mark.parametrize(
    ("content", "words"),
    [("É".encode("utf-16"), "UTF-8"), (b"a\0b", "NUL"), (b"x" * 1_000_001, "limit"), (b"", "no text")],
    ids=["utf-16", "nul", "huge", "empty"],
)
def test_a_broken_file_is_listed_and_harms_no_other(home, content, words):
    save(home, "chores/a.md", content)
    save(home, "chores/b.md", "Fine.")
    assert bodies(home) == {"a": None, "b": "Fine."}
    assert words in home.read().chores["a"].error


def test_a_pipe_or_dangling_link_is_broken_and_not_waited_for(home):
    os.mkfifo(home.path / "chores/pipe.md")
    (home.path / "chores/link.md").symlink_to("nowhere")
    assert bodies(home) == {"link": None, "pipe": None}


def test_editor_litter_is_ignored_and_near_misses_are_pointed_out(home):
    for name in (".a.md.swp", ".#a.md", "a.md~", "notes.txt", "b.md.txt", "my chore.md"):
        save(home, f"chores/{name}", "Text.")
    reading = home.read()
    assert reading.chores == {}
    assert [problem.file for problem in reading.problems] == ["chores/b.md.txt", "chores/my chore.md"]


def test_an_unreadable_home_says_nothing_about_deletions(tmp_path):
    reading = Home(tmp_path / "unmounted").read()
    assert not reading.speaks_for("chores/a.md")
    assert not reading.speaks_for("agent.too")
    assert "cannot be read" in reading.problems[0].error


def test_an_unreadable_program_says_nothing_about_its_own_chores(home):
    save(home, "agent.too", b"\xff")
    assert not home.read().speaks_for("agent.too")
    assert home.read().speaks_for("chores/a.md")
