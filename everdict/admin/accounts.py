"""Django's own page for accounts, where the operator resets a password or closes an account."""

from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from everdict.admin.pages import menu
from everdict.admin.site import site
from everdict.workspaces.access import Role


class Accounts(UserAdmin, ModelAdmin):  # type: ignore[type-arg, misc]
    """Nothing grants Django's model permissions, so only superusers have them."""

    form, add_form, change_password_form = UserChangeForm, UserCreationForm, AdminPasswordChangeForm
    fieldsets = [(None, {"fields": ("username", "password", "email", "is_active", "is_superuser")})]
    list_display = ("username", "email", "is_active", "is_superuser", "last_login")
    list_filter = filter_horizontal = ()


site.register(User, Accounts)
menu("Workspace", 90, "Accounts", "manage_accounts", "auth_user_changelist", Role.OPERATOR)
