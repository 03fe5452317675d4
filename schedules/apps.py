from django.apps import AppConfig


class SchedulesConfig(AppConfig):
    name = "schedules"

    def ready(self) -> None:
        from everdict.workspaces import entries, sections
        from schedules import autopause, duties, editing, failures
        from schedules.engine.endings import run_ended
        from schedules.section import SCHEDULES

        sections.register(SCHEDULES)
        entries.entry_deleted.connect(editing.protect_references)
        run_ended.connect(failures.announce)
        run_ended.connect(autopause.count_ending)
        duties.frequent("everdict.alerts.courier.dispatch")
        duties.frequent("everdict.alerts.courier.beat", every=5)
        duties.frequent("everdict.spend.budgets.watch", every=3)
