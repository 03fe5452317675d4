from schedules.api import budget, definitions, monitoring, runs
from schedules.api.runs import RunFilter, RunObject, page_of_runs

__all__ = ["RunFilter", "RunObject", "page_of_runs", "urlpatterns"]

urlpatterns = [*definitions.urlpatterns, *runs.urlpatterns, *monitoring.urlpatterns, *budget.urlpatterns]
