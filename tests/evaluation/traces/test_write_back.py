from tests.evaluation.traces.pulling import ago, failing, pulling, recent
from tests.servers.platforms.standin import Recorded


def test_nothing_is_written_unless_asked(run, mlflow):
    mlflow.add(*recent(2))
    assert (run(pulling(mlflow)).json["pull"]["write_back"], mlflow.scores) == (None, [])


def test_each_trace_gets_each_score_once(run, platform, server):
    platform.add(*recent(2), Recorded("raised", ago(hours=1), error="KeyError"))
    server.script = failing("t1")
    result = run(pulling(platform, server, write_back=True))
    assert result.json["pull"]["write_back"] == {"written": 3, "unwritten": 0, "error": None}
    assert platform.scores == [("raised", "judge0", False), ("t0", "judge0", True), ("t1", "judge0", False)]
    platform.stored.clear()
    run(pulling(platform, server, write_back=True))
    assert platform.scores == []


def test_a_refusal_is_shown_fails_nothing_and_is_made_good_by_the_next_pull(run, platform):
    platform.add(*recent(2))
    platform.refuses_scores = True
    result = run(pulling(platform, write_back=True))
    sent = result.json["pull"]["write_back"]
    assert (result.code, result.json["status"], sent["unwritten"]) == (0, "succeeded", 2)
    assert "read-only" in sent["error"]
    platform.refuses_scores = False
    run(pulling(platform, write_back=True))
    assert platform.scores == [("t0", "not_empty", True), ("t1", "not_empty", True)]
