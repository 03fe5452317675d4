from django.apps import AppConfig


class ChoresConfig(AppConfig):
    name = "chores"

    def ready(self) -> None:
        from chores import triggers
        from chores.agents.section import AGENTS, guard_shells
        from chores.agents.target import ChoreTarget
        from chores.sessions.target import MessageTarget, ProbeTarget
        from everdict.alerts.outbox import event_emitted
        from everdict.providers.section import MODELS
        from everdict.workspaces import entries, sections
        from schedules import duties, targets

        sections.register(AGENTS)
        targets.register(ChoreTarget(), MessageTarget(), ProbeTarget())
        entries.version_added.connect(guard_shells, sender=MODELS)
        event_emitted.connect(triggers.on_event)
        duties.frequent("chores.syncing.watch")
        duties.frequent("chores.agents.drivers.settle", every=10)
