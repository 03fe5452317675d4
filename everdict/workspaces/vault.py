"""Workspace secrets: encrypted at rest, and never shown again."""

import base64
import hashlib
from typing import TYPE_CHECKING, Annotated

from django.conf import settings
from django.db.models import QuerySet
from msgspec import Meta

from everdict.errors import Halt, Invalid, NotFound
from everdict.specs import EntrySpec
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Secret, Workspace

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


Value = Annotated[str, Meta(min_length=1, max_length=65536)]


class SecretSpec(EntrySpec):
    value: Value


def of(actor: Actor) -> QuerySet[Secret]:
    actor.require(Role.ADMIN, "manage secrets")
    return Secret.objects.filter(workspace=actor.workspace).order_by("name")


def find(actor: Actor, name: str) -> Secret:
    if secret := of(actor).filter(name=name).first():
        return secret
    raise NotFound(_missing(name))


def store(actor: Actor, spec: SecretSpec) -> tuple[Secret, bool]:
    actor.require(Role.ADMIN, "set a secret")
    return Secret.objects.update_or_create(
        workspace=actor.workspace, name=spec.id, defaults={"encrypted": encrypt(spec.value)}
    )


def check_exists(workspace: Workspace, names: list[str]) -> None:
    for name in names:
        if not Secret.objects.filter(workspace=workspace, name=name).exists():
            raise Invalid(_missing(name))


def reveal(workspace: Workspace, name: str) -> str:
    secret = Secret.objects.filter(workspace=workspace, name=name).first()
    if secret is None:
        raise Halt(_missing(name))
    return decrypt(secret.encrypted, f'the secret "{name}"')


def encrypt(text: str) -> str:
    return cipher(settings.SECRET_KEY).encrypt(text.encode()).decode()


def decrypt(encrypted: str, what: str) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return cipher(settings.SECRET_KEY).decrypt(encrypted).decode()
    except InvalidToken:
        raise Halt(
            f"{what} was stored under another EVERDICT_SECRET_KEY. Restore that key, or set it again."
        ) from None


def _missing(name: str) -> str:
    return f'there is no secret "{name}". Store it with `everdict secret set {name}`.'


def cipher(secret_key: str) -> "Fernet":
    from cryptography.fernet import Fernet

    key = hashlib.sha256(f"everdict secrets:{secret_key}".encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))
