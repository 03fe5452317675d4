from schedules.api import runs
from schedules.api.runs import RunFilter, RunObject, page_of_runs

__all__ = ["RunFilter", "RunObject", "page_of_runs", "urlpatterns"]

urlpatterns = [*runs.urlpatterns]
