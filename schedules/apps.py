from django.apps import AppConfig


class SchedulesConfig(AppConfig):
    name = "schedules"

    def ready(self) -> None:
        from everdict.workspaces import sections
        from schedules.section import SCHEDULES

        sections.register(SCHEDULES)
