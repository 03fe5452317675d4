"""/schema and /docs. The page's scripts are served from here, so that it works offline."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from django.templatetags.static import static
from django.utils.html import format_html
from drf_spectacular.generators import SchemaGenerator

from everdict.api.endpoints import Call, endpoint, route
from everdict.workspaces.access import Role

_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Everdict API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{assets}/swagger-ui.css">
<div id="docs"></div>
<script src="{assets}/swagger-ui-bundle.js"></script>
<script>
SwaggerUIBundle({{
  url: "/schema", dom_id: "#docs", validatorUrl: null, docExpansion: "none",
  requestInterceptor(request) {{
    request.headers["X-CSRFToken"] = document.cookie.match(/csrftoken=(\\w+)/)?.[1] ?? "";
    return request;
  }},
}});
</script>
"""


@cache
def _schema() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@endpoint(Role.VIEWER)
def show_schema(call: Call) -> dict[str, Any]:
    """This API as OpenAPI 3.1."""
    return dict(_schema())


@endpoint(Role.VIEWER, gives=str, media_type="text/html")
def show_docs(call: Call) -> HttpResponse:
    """This API as a page to read and to try."""
    return HttpResponse(format_html(_PAGE, assets=static("drf_spectacular_sidecar/swagger-ui-dist")))


urlpatterns = [route("schema", get=show_schema), route("docs", get=show_docs)]
