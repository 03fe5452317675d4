import pytest
from django.contrib.auth.models import Permission, User

from everdict.spend import daily
from everdict.workspaces import vault
from everdict.workspaces.models import Membership
from tests.chores.sessions.conftest import Talk
from tests.chores.stage import Stage
from tests.evaluation.traces.pulling import recent
from tests.everdict.api.calling import Caller
from tests.projects import project
from tests.servers.platforms.otlp import OtlpFile

AWKWARD = 'tab\t, new line\n, back\\slash \\N, "quote", é and 🙂'


@pytest.fixture
def home(settings, tmp_path):
    settings.HOME = tmp_path / "first-home"
    settings.HOME.mkdir()
    return settings.HOME


@pytest.fixture
def lived_in(home, cli, run, server, operator, client, tmp_path):
    """An installation that has done every kind of work."""
    vault.store(operator, vault.SecretSpec(id="key", value="the-secret-value"))
    user = User.objects.create_user("someone", password="a-password")
    user.user_permissions.add(Permission.objects.first())
    Membership.objects.create(workspace=operator.workspace, user=user)
    client.force_login(user)
    content = project(server.url, judges=1)
    content["models"][0]["api_key_secret"] = "key"
    content["datasets"][0]["cases"].append({"task": AWKWARD, "expected": "other", "tags": ["a"]})
    content["alerts"] = [{"id": "team", "url": f"{server.url}/hook"}]
    content["views"] = [{"id": "all"}]
    content["schedules"].append({"name": "weekly", "report": {"view": "all"}})
    (traces := OtlpFile(tmp_path / "traces.json")).add(*recent(3))
    content["sources"] = [traces.source()]
    content["schedules"].append({"name": "pull", "cron": "0 4 * * *", "pull": {"source": "prod"}})
    for name in ("nightly", "nightly", "pull", "weekly"):
        assert run(content, "--name", name).code == 0
    for command in (
        ("baseline", "pin", "nightly", "nightly"),
        ("rescore", "nightly"),
        ("budget", "set", 0.001),
        ("prune", "--older-than", 0),
    ):
        assert (result := cli(*command)).code == 0, result.err
    (tmp_path / "files").mkdir()
    stage, talk = Stage(operator, server), Talk(Caller())
    stage.configure(model="m")
    stage.write(body=AWKWARD, schedule="FREQ=DAILY")
    assert cli("agent", "eve", "workspace", "add", tmp_path / "files", "--name", "files").code == 0
    talk.daily()
    talk.post("monitors", cron_expression="0 9 1 1 *", tool="read", arguments={"path": "files://a.txt"})
    talk.post("messages", text=AWKWARD)
    stage.tick(kind="chore")
    assert {"chore", "message"} <= {run.kind for run in stage.work() if run.healthy}
    daily.fold()
    chores = home / "agents/default/eve/chores"
    (chores / "empty").mkdir(parents=True)
    (chores / "check.sh").write_text(AWKWARD)
    (chores / "check.sh").chmod(0o750)
    (chores / "elsewhere").symlink_to(home)
    return content
