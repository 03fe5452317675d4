from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from everdict import database
from everdict.errors import Invalid, suggestion
from everdict.wording import counted, dollars
from everdict.workspaces import projects
from everdict.workspaces.access import Actor
from everdict.workspaces.projects import Project
from schedules import attending, forecast
from schedules.models import Schedule, Status
from schedules.run_command import RunCommand
from schedules.section import SCHEDULES
from schedules.targets import TARGETS


class Command(RunCommand):
    help = "Fire a schedule now, and print its result. The same command continues a run that was interrupted."
    creates_workspace = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("schedule", metavar="FILE_OR_NAME", help="a project file, or a stored schedule")
        parser.add_argument("--name", help="which of the file's schedules to fire")
        parser.add_argument("--replace", action="store_true", help="take over another project's ids")
        parser.add_argument(
            "--retry-errors", action="store_true", help="continue the last run, if incomplete"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="show the calls and cost, and store nothing"
        )
        parser.add_argument("--junit", type=Path, metavar="PATH", help="also write a JUnit report")

    def run(self, **options: Any) -> int:
        if options["dry_run"]:
            database.prepare()
            with transaction.atomic():
                self._preview(_register(self.operator(), options)[0])
                transaction.set_rollback(True)
            return 0
        junit: Path | None = options["junit"]
        if junit:
            _write(junit, "")  # A path that cannot be written is better found before the run is paid for.
        actor = self.operator()
        schedule, changed = _register(actor, options)
        run = self.attend(attending.choose(actor, schedule, retry=options["retry_errors"], say=self.warn))
        if junit:
            _write(junit, TARGETS[run.kind].junit(run))
        advice = ["Add --retry-errors to continue it."] if run.status == Status.INCOMPLETE else []
        apply = f"`everdict apply {_file(options) or 'FILE'}`"
        if not schedule.armed:
            advice.append(f"The schedule is unarmed: it never fires until {apply}.")
        elif changed and schedule.next_fire_at:
            advice.append(
                f"The schedule is armed, so its next fire ({schedule.next_fire_at.isoformat()}) uses these "
                f"changes too. Changes to its timing wait for {apply}."
            )
        return self.conclude(run, advice)

    def _preview(self, schedule: Schedule) -> None:
        quote = forecast.quote(schedule, timezone.now())
        lines = [f"{schedule}, each run: {_priced(quote.calls, quote.usd)}. {quote.basis}"]
        if month := quote.per_month:
            runs = counted(month.runs, "run")
            lines.append(
                f"On its schedule: {runs} in {forecast.MONTH.days} days, {_priced(month.calls, month.usd)}."
            )
        if schedule.max_usd is not None and (quote.usd or 0) > schedule.max_usd:
            lines.append(f"Its max_usd of {dollars(schedule.max_usd)} would probably end each run early.")
        self.show(quote, [*lines, "Nothing was called or stored."])


def _priced(calls: int, usd: float | None) -> str:
    return f"{counted(calls, 'call')}, {'unpriced' if usd is None else f'about {dollars(usd)}'}"


def _file(options: dict[str, Any]) -> Path | None:
    """The project file, unless a stored schedule was named."""
    path = Path(options["schedule"])
    return path if path.is_file() or path.suffix.lower() in (".yaml", ".yml", ".json") else None


def _register(actor: Actor, options: dict[str, Any]) -> tuple[Schedule, bool]:
    """The schedule to fire, and whether its file changed anything."""
    if not (path := _file(options)):
        return SCHEDULES.get(actor.workspace, options["schedule"]), False
    project = projects.read(actor, path)
    name = _pick(project, options["name"])
    stored = projects.register(actor, project, replace=options["replace"], arm=False)
    return SCHEDULES.rows(actor.workspace).get(name=name), any(
        saved.change != "unchanged" for _, saved in stored
    )


def _pick(project: Project, wanted: str | None) -> str:
    names: list[str] = [item.spec.name for item in project.definitions if item.section is SCHEDULES]
    if not names:
        raise Invalid(f"{project.path}: has no schedule to run. Add one under `schedules`.")
    if wanted is None and len(names) > 1:
        raise Invalid(f"{project.path}: has several schedules. Pick one with --name: {', '.join(names)}.")
    if wanted is not None and wanted not in names:
        raise Invalid(f'{project.path}: has no schedule "{wanted}". {suggestion(wanted, names)}')
    return wanted or names[0]


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.", "--junit") from None
