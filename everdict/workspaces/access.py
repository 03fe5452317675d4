"""Who is acting, in which workspace, and what they may do."""

from typing import TYPE_CHECKING

from msgspec import Struct

from everdict.errors import Forbidden, NotFound, suggestion, within
from everdict.specs import Id, parse
from everdict.workspaces.models import Membership, Workspace
from everdict.workspaces.models import Role as Role

if TYPE_CHECKING:
    from django.contrib.auth.models import User


class Actor(Struct, frozen=True):
    workspace: Workspace
    role: Role

    def require(self, role: Role, to: str = "do this") -> None:
        if self.role >= role:
            return
        if role == Role.OPERATOR:
            raise Forbidden(
                f"only the operator may {to}, since it runs code on the host or reads from it. "
                "Use the command line, or sign in as a superuser."
            )
        raise Forbidden(f"it takes the {role.name.lower()} role to {to}. Ask an admin of the workspace.")


def role_for(*, host: object = False, secrets: object = False) -> Role:
    """The role that it takes to define something which reaches into the host, or sends secrets."""
    return Role.OPERATOR if host else Role.ADMIN if secrets else Role.MEMBER


def open_workspace(name: str) -> Workspace:
    with within("workspace"):
        return Workspace.objects.get_or_create(name=parse(Id, name))[0]


def find_workspace(name: str) -> Workspace:
    if workspace := Workspace.objects.filter(name=name).first():
        return workspace
    known = Workspace.objects.values_list("name", flat=True)
    raise NotFound(f'there is no workspace "{name}". {suggestion(name, known)}')


def actor_for(user: "User", name: str = "") -> Actor:
    """A signed-in user in the named workspace, or else in their first. A superuser is the operator."""
    if user.is_superuser:
        return Actor(find_workspace(name) if name else open_workspace("default"), Role.OPERATOR)
    memberships = Membership.objects.filter(user=user).select_related("workspace").order_by("pk")
    if membership := (memberships.filter(workspace__name=name) if name else memberships).first():
        return Actor(membership.workspace, Role(membership.role))
    raise Forbidden("you are not a member of this workspace. Ask one of its admins.")


def lock(workspace: Workspace) -> None:
    """Make other changes to the workspace's definitions wait for this transaction."""
    Workspace.objects.select_for_update(no_key=True).get(pk=workspace.pk)
