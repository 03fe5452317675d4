from tests.evaluation.traces.pulling import failing, ids, pulling, recent
from tests.projects import write
from tests.servers.platforms.otlp import OtlpFile


def test_a_pull_is_compared_unpaired_and_can_be_rescored_for_a_new_judge(cli, server, tmp_path):
    store = OtlpFile(tmp_path / "traces.json")
    project, worse = pulling(store, server), recent(20, "later")
    server.script = failing(*ids(worse)[:12])

    def pull(traces):
        store.add(*traces)
        return cli("runschedule", write(tmp_path, project), "--json").json

    first = pull(recent(25))
    project["judges"][0]["rubric"] = "Stricter."
    second = pull(worse)
    rescored = cli("rescore", first["id"], "--json").json
    diff = cli("diff", "nightly", "--json").json

    assert second["diff"]["verdict"] == "not_comparable"
    assert (diff["verdict"], diff["test"], diff["baseline"]) == ("regression", "unpaired", [rescored["id"]])
    assert (rescored["scorecard"]["trials"]["passed"], len(server.requests)) == (25, 70)
