from django.apps import AppConfig


class ChoresConfig(AppConfig):
    name = "chores"

    def ready(self) -> None:
        from chores import triggers
        from chores.agents.section import AGENTS
        from chores.agents.target import ChoreTarget
        from chores.sessions.target import MessageTarget, ProbeTarget
        from everdict.alerts.outbox import event_emitted
        from everdict.workspaces import sections
        from schedules import duties, targets

        sections.register(AGENTS)
        targets.register(ChoreTarget(), MessageTarget(), ProbeTarget())
        event_emitted.connect(triggers.on_event)
        duties.frequent("chores.syncing.watch")
        duties.frequent("chores.agents.drivers.settle", every=10)
