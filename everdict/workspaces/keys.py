"""API keys. A key is shown once, and only its hash is stored."""

import hashlib
import secrets
from typing import Annotated, Any

from django.db.models import QuerySet
from msgspec import Meta

from everdict.errors import Invalid, NotFound, within
from everdict.specs import parse
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import ApiKey

PREFIX_LENGTH = 12

_Name: Any = Annotated[str, Meta(max_length=100)]


def of(actor: Actor) -> QuerySet[ApiKey]:
    actor.require(Role.ADMIN, "manage keys")
    return ApiKey.objects.filter(workspace=actor.workspace).order_by("pk")


def create(actor: Actor, role: Role, name: str = "") -> tuple[ApiKey, str]:
    """The stored row, and the key itself."""
    if role >= Role.OPERATOR:
        raise Invalid("no key is the operator. Choose viewer, member or admin.", "role")
    with within("name"):
        name = parse(_Name, name)
    token = f"evd_{secrets.token_hex(24)}"
    columns = {"name": name, "role": role, "prefix": token[:PREFIX_LENGTH], "hashed": _hash(token)}
    return of(actor).create(workspace=actor.workspace, **columns), token


def revoke(actor: Actor, prefix: str) -> None:
    if not of(actor).filter(prefix=prefix[:PREFIX_LENGTH]).delete()[0]:
        raise NotFound(f'no key starts with "{prefix[:PREFIX_LENGTH]}". `everdict apikey list` shows them.')


def actor_of(token: str) -> Actor | None:
    key = ApiKey.objects.select_related("workspace").filter(hashed=_hash(token)).first()
    return Actor(key.workspace, Role(key.role)) if key else None


def _hash(token: str) -> str:
    # A key is too random to guess, so a slow hash would only slow every request.
    return hashlib.sha256(token.encode()).hexdigest()
