"""Workspaces, who may use them, and the two shapes of the things they hold."""

from django.conf import settings
from django.db import models

from everdict.specs import Ref


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may. No key or membership is the operator."""

    VIEWER = 1
    MEMBER = 2
    ADMIN = 3
    OPERATOR = 4


GRANTABLE_ROLES = Role.choices[:-1]


class Workspace(models.Model):
    name = models.CharField(max_length=100, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Owned(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Membership(Owned):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=GRANTABLE_ROLES, default=Role.MEMBER)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "user"], name="one_membership_per_user"),
            models.CheckConstraint(condition=models.Q(role__lt=Role.OPERATOR), name="no_member_is_operator"),
        ]

    def __str__(self) -> str:
        return str(self.user)


class ApiKey(Owned):
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=16)
    hashed = models.CharField(max_length=64, unique=True)
    role = models.PositiveSmallIntegerField(choices=GRANTABLE_ROLES)

    class Meta:
        verbose_name = "API key"
        constraints = [
            models.CheckConstraint(condition=models.Q(role__lt=Role.OPERATOR), name="no_key_is_operator")
        ]

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"


class Secret(Owned):
    name = models.CharField(max_length=100)
    encrypted = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_secret_per_name")]

    def __str__(self) -> str:
        return self.name


class Stored(Owned):
    """A spec under the id that its user gave it, and the project file that it came from, if any."""

    name = models.CharField("id", max_length=100)
    project = models.CharField(max_length=300, blank=True)
    spec = models.JSONField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Entry(Stored):
    """Changes in place."""

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_%(class)s_per_id")]


class Version(Stored):
    """Never changes. The latest version of an id is the one stored last."""

    version = models.CharField(max_length=100)
    digest = models.CharField(max_length=24)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name", "version"], name="one_%(class)s_per_version")
        ]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def ref(self) -> Ref:
        return Ref(id=self.name, version=self.version)
