from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "evaluation.reports"

    def ready(self) -> None:
        from evaluation.reports.target import ReportTarget
        from evaluation.reports.views import VIEWS
        from everdict.workspaces import sections
        from schedules import targets

        sections.register(VIEWS)
        targets.register(ReportTarget())
