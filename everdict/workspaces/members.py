"""Who belongs to a workspace."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from everdict.errors import Conflict, Invalid
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Membership


def of(actor: Actor) -> QuerySet[Membership]:
    actor.require(Role.ADMIN, "manage members")
    return Membership.objects.filter(workspace=actor.workspace).select_related("user").order_by("pk")


@transaction.atomic
def admit(actor: Actor, username: str, role: Role, password: str = "") -> Membership:
    """Add an account or change its role. A password makes a new account, and never changes an old one."""
    members = of(actor)
    access.lock(actor.workspace)
    user = User.objects.filter(username=User.normalize_username(username)).first()
    if user and password:
        raise Conflict("this account exists and keeps its password. Leave this empty.", "password")
    user = user or _new_account(username, password)
    membership, _ = members.update_or_create(workspace=actor.workspace, user=user, defaults={"role": role})
    _keep_an_admin(actor)
    return membership


@transaction.atomic
def remove(actor: Actor, membership: Membership) -> None:
    access.lock(actor.workspace)
    of(actor).filter(pk=membership.pk).delete()
    _keep_an_admin(actor)


def _new_account(username: str, password: str) -> User:
    if not password:
        raise Invalid("there is no such account yet. Give it a first password.", "password")
    user = User(username=username)
    user.set_password(password)
    try:
        user.full_clean()
        validate_password(password)
    except ValidationError as error:
        field = "username" if hasattr(error, "error_dict") else "password"
        raise Invalid(" ".join(error.messages), field) from None
    user.save()
    return user


def _keep_an_admin(actor: Actor) -> None:
    if actor.role < Role.OPERATOR and not of(actor).filter(role=Role.ADMIN).exists():
        raise Conflict("the workspace would be left without an admin. Make someone an admin first.")
