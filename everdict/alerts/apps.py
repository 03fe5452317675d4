from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "everdict.alerts"

    def ready(self) -> None:
        from everdict.alerts.section import ALERTS
        from everdict.workspaces import sections

        sections.register(ALERTS)
