from django.apps import AppConfig


class TracesConfig(AppConfig):
    name = "evaluation.traces"

    def ready(self) -> None:
        from evaluation.traces.pulls.target import PullTarget
        from evaluation.traces.section import SOURCES
        from everdict.workspaces import sections
        from schedules import targets

        sections.register(SOURCES)
        targets.register(PullTarget())
