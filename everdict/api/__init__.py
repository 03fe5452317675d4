"""The HTTP API. Each app lists its own routes as `urlpatterns` in a module named `api`."""

from everdict.api.endpoints import Call, Reply, endpoint, route
from everdict.api.paging import Page, Paging, page

__all__ = ["Call", "Page", "Paging", "Reply", "endpoint", "page", "route"]
