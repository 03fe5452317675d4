import pytest
from django.contrib.auth.models import Permission, User

from everdict.workspaces import keys, vault
from everdict.workspaces.access import Role
from everdict.workspaces.models import Membership
from tests.projects import project

AWKWARD = 'tab\t, new line\n, back\\slash \\N, "quote", é and 🙂'


@pytest.fixture
def home(settings, tmp_path):
    settings.HOME = tmp_path / "first-home"
    settings.HOME.mkdir()
    return settings.HOME


@pytest.fixture
def lived_in(home, cli, run, server, operator):
    """An installation that has done every kind of work."""
    vault.store(operator, vault.SecretSpec(id="key", value="the-secret-value"))
    keys.create(operator, Role.ADMIN)
    user = User.objects.create_user("someone", password="a-password")
    user.user_permissions.add(Permission.objects.first())
    Membership.objects.create(workspace=operator.workspace, user=user)
    content = project(server.url, judges=1)
    content["models"][0]["api_key_secret"] = "key"
    content["datasets"][0]["cases"].append({"task": AWKWARD, "expected": "other", "tags": ["a"]})
    content["alerts"] = [{"id": "team", "url": f"{server.url}/hook"}]
    content["views"] = [{"id": "all"}]
    content["schedules"].append({"name": "weekly", "report": {"view": "all"}})
    for name in ("nightly", "nightly", "weekly"):
        assert run(content, "--name", name).code == 0
    chores = home / "agents/default/eve/chores"
    (chores / "empty").mkdir(parents=True)
    (chores / "check.sh").write_text(AWKWARD)
    (chores / "check.sh").chmod(0o750)
    (chores / "elsewhere").symlink_to(home)
    return content
