"""/secrets. A value goes in and never comes out."""

from datetime import datetime

from msgspec import Struct

from everdict.api import Call, Page, Paging, Reply, endpoint, page, route
from everdict.specs import Spec
from everdict.workspaces import vault
from everdict.workspaces.access import Role
from everdict.workspaces.models import Secret


class StoredSecret(Struct):
    id: str
    created_at: datetime
    updated_at: datetime


class NewValue(Spec):
    value: vault.Value


def _show(secret: Secret) -> StoredSecret:
    return StoredSecret(secret.name, secret.created_at, secret.updated_at)


@endpoint(Role.ADMIN)
def list_secrets(call: Call, query: Paging) -> Page[StoredSecret]:
    """List the names of the secrets."""
    return page(call, query, vault.of(call.actor), lambda secrets: map(_show, secrets))


@endpoint(Role.ADMIN, 201, 200, gives=StoredSecret)
def set_secret(call: Call, body: vault.SecretSpec) -> Reply:
    """Store a secret, or replace its value."""
    secret, new = vault.store(call.actor, body)
    return Reply(_show(secret), 201 if new else 200)


@endpoint(Role.ADMIN)
def show_secret(call: Call, name: str) -> StoredSecret:
    """Show when a secret was set."""
    return _show(vault.find(call.actor, name))


@endpoint(Role.ADMIN)
def change_secret(call: Call, name: str, body: NewValue) -> StoredSecret:
    """Replace a secret's value."""
    spec = vault.SecretSpec(id=vault.find(call.actor, name).name, value=body.value)
    return _show(vault.store(call.actor, spec)[0])


@endpoint(Role.ADMIN, 204)
def delete_secret(call: Call, name: str) -> None:
    """Delete a secret. Runs that need it then stop, and say so."""
    vault.find(call.actor, name).delete()


urlpatterns = [
    route("secrets", get=list_secrets, post=set_secret),
    route("secrets/<name>", get=show_secret, patch=change_secret, delete=delete_secret),
]
