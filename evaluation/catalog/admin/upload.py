"""The form that reads an uploaded file of cases, and maps its columns."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from django import forms

from evaluation.catalog import casefiles
from evaluation.catalog.casefiles import Fields
from evaluation.catalog.datasets import DATASETS, DatasetSpec
from evaluation.catalog.models import Dataset
from evaluation.trial import Case, GraderSpec
from everdict.admin.entries import refuse_taken
from everdict.admin.forms import Layout, SpecForm
from everdict.admin.visits import Visit
from everdict.errors import Invalid
from everdict.specs import Spec, parse
from everdict.workspaces.sections import Saved

PARTS = ("task", "expected", "id", "tags")
_UNUSED = "\N{EN DASH}"


class Upload(Spec):
    id: str = ""
    sheet: str = ""
    graders: list[Literal["exact", "contains", "numeric", "choice", "regex"]] = []
    configured_graders: list[GraderSpec] = []


_LAYOUT = Layout(
    {"": ("id", "graders")},
    {
        "sheet": "Of an Excel file, if not the first.",
        "graders": "With none, the schedule's judges decide, or else an exact match.",
        "configured_graders": "For example - {id: numeric, config: {output_pattern: 'A: (.*)'}}",
    },
)


class UploadForm(SpecForm):
    def __init__(self, visit: Visit, earlier: dict[str, Any]) -> None:
        stored = {"id": earlier.get("id"), "configured_graders": earlier.get("graders")}
        layout = (
            replace(_LAYOUT, groups={"": ("id", "configured_graders", "graders")}) if earlier else _LAYOUT
        )
        super().__init__(visit, Upload, layout, stored, {"id": earlier["id"]} if earlier else {})
        self.file: Any = visit.request.FILES.get("file")
        self.content = self.file.read(casefiles.MAX_FILE_BYTES + 1) if self.file else b""
        self._table: casefiles.Table | None = None
        if self.file:
            with suppress(Invalid):  # Reading the cases gives the same refusal.
                self._table = casefiles.read_rows(str(self.file.name), self.content, Fields(), self._sheet)
        self.columns = self._table.columns if self._table else []

    def pickers(self) -> list[forms.BoundField]:
        mapping = forms.Form(initial={part: self._picked(part) for part in PARTS}, prefix="column")
        for part in PARTS:
            choices = [("", "By its name")]
            if part != "task":
                choices.append((_UNUSED, "None"))
            mapping.fields[part] = forms.ChoiceField(
                choices=[*choices, *((column, column) for column in self.columns)], required=False
            )
        return list(mapping)

    def read(self, written: dict[str, Any]) -> list[Case]:
        if not self.file:
            raise Invalid("choose a file.")
        picked = {part: self._picked(part) for part in PARTS}
        fields = parse(Fields, {part: "" if one == _UNUSED else one for part, one in picked.items() if one})
        table, self._table = self._table, None
        if table and fields == Fields():  # Named columns can change which row is the header.
            return casefiles.cases_in(self.file.name, table, fields)
        return casefiles.read_cases(self.file.name, self.content, fields, self._sheet)

    def save(self, written: dict[str, Any], cases: list[Case]) -> Saved[Dataset]:
        upload = parse(Upload, written)
        name = parse(DatasetSpec, {"id": upload.id} if upload.id else {}).id
        if not self._fixed:
            refuse_taken(DATASETS, self._visit, name)
        graders = [*(GraderSpec(id=kind) for kind in upload.graders), *upload.configured_graders]
        return DATASETS.save_cases(self._visit.actor, DatasetSpec(id=name, graders=graders), list(cases))

    @property
    def _sheet(self) -> str | None:
        return self._visit.asked("sheet") or None

    def _picked(self, part: str) -> str:
        """A choice that was made for another file is forgotten."""
        column = self._visit.asked(f"column-{part}")
        return column if column in (_UNUSED, *self.columns) else ""
