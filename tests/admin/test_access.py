from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from everdict.admin import signin
from everdict.api import no_auth
from everdict.workspaces import keys, vault
from everdict.workspaces.access import Role, open_workspace
from everdict.workspaces.models import Membership, Secret
from everdict.workspaces.sections import SECTIONS
from tests.admin.surfing import Page, Surfer

PASSWORD = "a long first password"

pytestmark = pytest.mark.usefixtures("operator")


def sign_in(password, username="newcomer", address="127.0.0.1"):
    values = {"username": username, "password": password}
    return Page(Client(REMOTE_ADDR=address).post("/admin/login/", values, follow=True))


def admit(role="viewer"):
    return Surfer(Role.ADMIN).submit("members/", {"username": "newcomer", "password": PASSWORD, "role": role})


def test_admitted_member_signs_in_and_is_told_what_to_do_first():
    admit()
    assert "Upload a dataset" in sign_in(PASSWORD).text


def test_account_without_a_workspace_is_told_so():
    User.objects.create_user("newcomer", password=PASSWORD, is_staff=True)
    assert "belongs to no workspace" in sign_in(PASSWORD).text


def test_guessing_is_stopped_for_a_while_without_locking_out_other_addresses(monkeypatch):
    admit()
    for _ in range(signin.PER_NAME_AND_ADDRESS):
        assert "is wrong" in sign_in("guess").text
    assert "Too many attempts" in sign_in(PASSWORD, "newcomer ").text
    assert sign_in(PASSWORD, address="127.0.0.2").url == "/admin/"
    later = timezone.now() + signin.WINDOW + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert sign_in(PASSWORD).url == "/admin/"


def test_guessing_from_many_addresses_is_stopped_too():
    for number in range(signin.PER_NAME):
        sign_in("guess", address=f"127.0.1.{number}")
    assert "Too many attempts" in sign_in("guess").text


def test_admin_cannot_set_the_password_of_an_existing_account():
    User.objects.create_superuser("newcomer", password="the operator's own")
    assert "keeps its password" in admit().text
    assert User.objects.get(username="newcomer").check_password("the operator's own")


def test_last_admin_cannot_leave():
    admin = Surfer(Role.ADMIN)
    assert "without an admin" in admin.post(f"members/{Membership.objects.get().pk}/remove/").text
    assert Membership.objects.exists()


@pytest.mark.parametrize("path", ["secrets/", "keys/", "members/", "alerts/-/new/", "auth/user/"])
def test_member_is_kept_from_an_admins_pages(path):
    assert Surfer(Role.MEMBER).get(path).status == 403


def test_not_even_the_operator_gets_pages_for_periodic_tasks():
    root = Surfer()
    assert root.get("auth/user/").status == 200
    assert root.get("django_celery_beat/periodictask/add/").status == 404


def test_only_the_operator_defines_what_runs_code():
    page = Surfer(Role.ADMIN).submit("harnesses/-/new/?kind=command", {"id": "cli", "command": "cat"})
    assert "Only the operator" in page.text
    assert "cli@1 was created" in Surfer().submit(page.url, {"id": "cli", "command": "cat"}).text


def test_member_cannot_read_masked_headers_through_the_form(operator):
    harness = {"id": "agent", "kind": "http", "url": "http://127.0.0.1:1/", "headers": {"X-Key": "typed-in"}}
    SECTIONS["harnesses"].save(operator, harness)
    member = Surfer(Role.MEMBER)
    assert "typed-in" not in member.get("harnesses/agent/").html
    assert member.get("harnesses/agent/edit/").status == 403


def test_form_acts_in_the_workspace_that_it_was_opened_in(operator):
    root = Surfer()
    open_workspace("staging")
    form = root.get("secrets/").form
    assert root.get("secrets/?workspace=staging").form.values["workspace"] == ["staging"]
    page = root.post("secrets/", form.values | {"id": "token", "value": " exactly this "})
    assert Secret.objects.get().workspace == operator.workspace
    assert vault.reveal(operator.workspace, "token") == " exactly this "
    assert "exactly this" not in page.html


def test_refused_secret_is_not_sent_back():
    page = Surfer().submit("secrets/", {"id": "not an id", "value": "exactly this"})
    assert "is not up to 100 letters" in page.text
    assert "exactly this" not in page.html


def test_key_is_shown_once_and_works():
    admin = Surfer(Role.ADMIN)
    token = "evd_" + admin.submit("keys/", {"role": "viewer"}).text.split("evd_")[1][:48]
    assert keys.actor_of(token).role == Role.VIEWER
    assert token not in admin.get("keys/").html


def test_no_auth_is_a_workspace_admin_and_not_the_operator():
    client = Client(HTTP_HOST="127.0.0.1", **{no_auth.MARK: True})
    assert client.get("/admin/secrets/").status_code == 200
    assert client.post("/admin/workspaces/", {"name": "new"}).status_code == 403
    assert client.get("/admin/auth/user/").status_code == 403


def test_post_from_another_site_is_refused():
    root = Surfer()
    root.client.handler.enforce_csrf_checks = True
    assert root.post("secrets/", {"id": "token", "value": "x"}).status == 403


def test_button_never_leads_off_the_site():
    response = Surfer().client.post("/admin/spend/budget/delete/", {"back": "//elsewhere.invalid/"})
    assert response.url == "/admin/"
