"""The admin, the routes in each app's `api` module, and those of the sections."""

from importlib import import_module
from importlib.util import find_spec

from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from everdict.api import failures, manual, sections
from everdict.settings.core import INSTALLED_APPS as OWN_APPS

_routes: list[URLPattern] = [*sections.routes(), *manual.urlpatterns]
for _app in OWN_APPS:
    if find_spec(f"{_app}.api"):
        _routes += import_module(f"{_app}.api").urlpatterns

urlpatterns: list[URLPattern | URLResolver] = [
    # An app's own route replaces a section's of the same pattern.
    *{str(route.pattern): route for route in _routes}.values(),
    path("", RedirectView.as_view(url="/admin/")),
    path("admin/", include("everdict.admin.urls")),
]

handler400, handler404, handler500 = failures.bad_request, failures.not_found, failures.server_error
