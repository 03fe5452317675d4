"""Secrets, keys, members and workspaces."""

from typing import Any, Literal

from django.forms import PasswordInput
from django.http import HttpResponse
from django.utils.http import urlencode

from everdict.admin.forms import Layout, SpecForm
from everdict.admin.pages import Done, action, menu, one, page, render, url
from everdict.admin.visits import Visit
from everdict.specs import Spec, Text, parse
from everdict.workspaces import keys, members, vault
from everdict.workspaces.access import Role, open_workspace

menu("Workspace", 30, "Secrets", "lock", "secrets", Role.ADMIN)
menu("Workspace", 40, "API keys", "key", "keys", Role.ADMIN)
menu("Workspace", 50, "Members", "group", "members", Role.ADMIN)


class Grant(Spec):
    role: Literal["viewer", "member", "admin"] = "member"

    @property
    def granted(self) -> Role:
        return Role[self.role.upper()]


class NewKey(Grant):
    name: str = ""


class NewMember(Grant):
    username: Text
    password: str = ""


def _conceal(form: SpecForm, name: str) -> None:
    """Typed unseen and taken as it is. It is not sent back, even beside an error."""
    field: Any = form.fields[name]
    field.widget, field.strip = PasswordInput({"autocomplete": "new-password"}), False


@page("secrets/", "secrets", Role.ADMIN)
def secrets(visit: Visit) -> HttpResponse | Done:
    form = SpecForm(visit, vault.SecretSpec, Layout(help={"id": "An id that exists gets the new value."}))
    _conceal(form, "value")
    if stored := form.attempt(lambda written: vault.store(visit.actor, parse(vault.SecretSpec, written))):
        return Done(f"{stored[0]} was {'stored' if stored[1] else 'replaced'}.", url("secrets"))
    return render(
        visit, "workspaces/secrets.html", "Secrets", form=form, page=visit.paged(vault.of(visit.actor))
    )


@action("secrets/<name>/delete/", "secret-delete", Role.ADMIN)
def delete_secret(visit: Visit, name: str) -> Done:
    vault.find(visit.actor, name).delete()
    return Done(f"{name} was deleted.")


@page("keys/", "keys", Role.ADMIN)
def api_keys(visit: Visit) -> HttpResponse:
    def create(written: dict[str, Any]) -> str:
        wanted = parse(NewKey, written)
        return keys.create(visit.actor, wanted.granted, wanted.name)[1]

    form = SpecForm(visit, NewKey, Layout({"": ("name", "role")}))
    # Shown in this reply, since a redirect would have to keep it somewhere.
    token = form.attempt(create)
    rows = visit.paged(keys.of(visit.actor))
    return render(visit, "workspaces/keys.html", "API keys", form=form, token=token, page=rows)


@action("keys/<prefix>/revoke/", "key-revoke", Role.ADMIN)
def revoke_key(visit: Visit, prefix: str) -> Done:
    keys.revoke(visit.actor, prefix)
    return Done("The key was revoked.")


@page("members/", "members", Role.ADMIN)
def people(visit: Visit) -> HttpResponse | Done:
    def admit(written: dict[str, Any]) -> object:
        wanted = parse(NewMember, written)
        return members.admit(visit.actor, wanted.username, wanted.granted, wanted.password)

    hints = {"username": "Name a member again to change their role.", "password": "Only for a new account."}
    form = SpecForm(visit, NewMember, Layout({"": ("username", "role", "password")}, hints))
    _conceal(form, "password")
    if member := form.attempt(admit):
        return Done(f"{member} was saved.", url("members"))
    return render(
        visit, "workspaces/members.html", "Members", form=form, page=visit.paged(members.of(visit.actor))
    )


@action("members/<int:pk>/remove/", "member-remove", Role.ADMIN)
def remove_member(visit: Visit, pk: int) -> Done:
    member = one(members.of(visit.actor), pk=pk)
    members.remove(visit.actor, member)
    return Done(f"{member} was removed.")


@action("workspaces/", "workspace-new", Role.OPERATOR)
def new_workspace(visit: Visit) -> Done:
    workspace = open_workspace(visit.asked("name").strip())
    return Done(
        f"You are now in {workspace}.", f"{url('members')}?{urlencode({'workspace': workspace.name})}"
    )
