import pytest

from chores import authoring, occurrences
from chores.syncing import Watcher
from everdict.errors import Conflict


def test_the_same_definitions_three_times_make_no_duplicates(stage):
    for _ in range(3):
        stage.configure()
        stage.write("once")
        stage.write("daily", schedule="@daily")
    assert (stage.agent.chores.count(), len(stage.work())) == (2, 1)


def test_the_watcher_takes_in_changes_and_idles_on_one_query(stage, django_assert_num_queries):
    watch = Watcher()
    for number in range(60):
        (stage.agent.home / f"chores/c{number}.md").write_text("---\nschedule: '@daily'\n---\nDo it.")
    watch()
    assert occurrences.present(stage.agent).count() == 60
    with django_assert_num_queries(1):
        watch()
    (stage.agent.home / "chores/c0.md").unlink()
    watch()
    assert stage.shown("c0").status == "deleted"


def test_a_broken_file_keeps_its_last_good_definition_on_the_clock(stage):
    stage.write(body="Good.", schedule="@daily")
    stage.write(body="Bad.", schedule="0 0 30 2 *")
    assert (stage.shown().status, stage.shown().location) == ("broken", "chores/job.md:2")
    stage.tick()
    stage.work()
    assert stage.server.requests[0].text == "Good."


def test_a_one_off_that_comes_back_broken_and_is_mended_does_not_run_again(stage):
    stage.write()
    stage.work()
    authoring.delete(stage.operator, stage.agent, "job")
    stage.write(titel="Typo")
    assert stage.shown().status == "broken"
    stage.write()
    assert (stage.shown().status, stage.statuses()) == ("finished", ["succeeded"])


def test_a_missing_home_deletes_nothing_and_workers_do_not_need_it(stage, tmp_path):
    stage.write(schedule="@daily")
    stage.agent.home.rename(tmp_path / "away")
    stage.sync()
    assert "cannot be read" in stage.agent.problems[0]["error"]
    with pytest.raises(Conflict, match="is missing"):
        authoring.save(stage.operator, stage.agent, "other", "Text.", exists=False)
    stage.tick()
    assert [run.status for run in stage.work()] == ["succeeded"]


def test_an_unreadable_program_does_not_hand_its_chore_to_the_markdown_file(stage):
    program = stage.agent.home / "agent.too"
    program.write_text("chore job:\n  Inline.\n")
    stage.write(body="Markdown.")
    program.write_bytes(b"\xff")
    stage.sync()
    assert (stage.shown().body, stage.shown().location) == ("Inline.", "agent.too:1")
    program.unlink()
    stage.sync()
    assert stage.shown().body == "Markdown."
