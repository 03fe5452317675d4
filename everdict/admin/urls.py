"""Each of our apps that has an `admin` module adds its pages when that is imported."""

from importlib import import_module

from django.apps import apps
from django.urls import path
from django.utils.module_loading import module_has_submodule

from everdict.admin import accounts, home  # noqa: F401
from everdict.admin.site import site

for app in apps.get_app_configs():
    if not app.name.startswith(("django", "unfold")) and module_has_submodule(app.module, "admin"):
        import_module(f"{app.name}.admin")

urlpatterns = [path("", site.urls)]
