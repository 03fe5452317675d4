import pytest

from evaluation.harnesses.folders import trial_folder
from everdict.errors import Invalid


def test_folder_holds_the_starting_files_and_is_removed():
    with trial_folder({"src/a.txt": "één\r\n"}) as folder:
        assert (folder / "src/a.txt").read_bytes() == "één\r\n".encode()
        (folder / "src").chmod(0o500)
    assert not folder.exists()


def test_removal_does_not_follow_the_agents_links(tmp_path):
    (tmp_path / "kept").touch()
    with trial_folder({}) as folder:
        (folder / "link").symlink_to(tmp_path)
    assert (tmp_path / "kept").exists()


@pytest.mark.parametrize(
    "names", [["../x"], ["a/../../x"], ["/no-such/x"], [""], ["."], ["a/"], ["a", "a/b"], ["a", "./a"]]
)
def test_names_that_leave_the_folder_or_collide_are_refused(names):
    with pytest.raises(Invalid, match="files"), trial_folder(dict.fromkeys(names, "")):
        pass
