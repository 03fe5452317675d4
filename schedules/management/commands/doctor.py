from typing import Any

from everdict import command
from schedules import doctor


class Command(command.Command):
    help = "Check the database, the broker, the clock, the lanes and the secrets. Exits with 1 if one fails."
    shows_data = True

    def run(self, **options: Any) -> int:
        checks = doctor.examine()
        ok = all(check.status != "failed" for check in checks)
        lines = [f"{check.status:<9}{check.name:<10}{check.detail}" for check in checks]
        self.show({"ok": ok, "checks": checks}, lines)
        return 0 if ok else 1
