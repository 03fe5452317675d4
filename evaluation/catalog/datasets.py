"""The `datasets` section."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from evaluation.catalog import casefiles
from evaluation.catalog.casefiles import Fields
from evaluation.catalog.models import CaseRow, Dataset
from evaluation.harnesses.folders import check_names
from evaluation.scoring import graders
from evaluation.scoring.lineup import fingerprint, lineup
from evaluation.trial import Case, GraderSpec
from everdict.database import Row, Table, json_text
from everdict.errors import Invalid, Refusal, within
from everdict.specs import Text, Verbatim, VersionedSpec, digest
from everdict.wording import counted
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.entries import VersionedSection
from everdict.workspaces.sections import Saved, to_json

CASE_ROWS = Table(CaseRow, ("dataset_id", "run_id", "key", "content", "grading", "tags", "body"))


class DatasetSpec(VersionedSpec):
    """`graders` apply to every case."""

    file: Text | None = None
    sheet: str | None = None
    cases: Annotated[list[Verbatim], msgspec.Meta(max_length=casefiles.MAX_CASES)] | None = None
    fields: Fields = Fields()
    graders: list[GraderSpec] = []


class Datasets(VersionedSection[DatasetSpec, Dataset]):
    """Once located, a spec's `cases` are `Case`s. They are stored as rows of their own."""

    name = "datasets"
    noun = "dataset"
    order = 20
    model = Dataset
    spec_type = DatasetSpec

    def locate(self, actor: Actor, spec: DatasetSpec, folder: Path | None) -> DatasetSpec:
        if (spec.file is None) == (spec.cases is None):
            raise Invalid("needs either `file` or `cases`.")
        with within("cases" if spec.file is None else "file"):
            if spec.file is None:
                cases = casefiles.cases_from(spec.cases or [], spec.fields)
            else:
                cases = casefiles.read_cases(spec.file, _content(folder, spec.file), spec.fields, spec.sheet)
        return _filled(actor, spec, cases, folder)

    def save_cases(self, actor: Actor, spec: DatasetSpec, cases: list[Case]) -> Saved[Dataset]:
        """Store cases that have been read already, such as an upload's. Their ids must be unique."""
        actor.require(Role.MEMBER, "define datasets")
        return self.commit(actor, _filled(actor, spec, cases, None))

    def fingerprint(self, spec: DatasetSpec) -> str:
        content = hashlib.blake2b(digest(spec.graders).encode(), digest_size=12)
        encoder = msgspec.json.Encoder(order="deterministic")
        for case in spec.cases or ():
            content.update(encoder.encode(case))
        return content.hexdigest()

    def create(self, spec: DatasetSpec, **columns: Any) -> Dataset:
        cases: list[Case] = spec.cases or []
        unscored = (case.id for case in cases if case.expected is None and not case.graders)
        dataset = Dataset.objects.create(
            spec=to_json(replace(spec, cases=None)),
            size=len(cases),
            needs_judge="" if spec.graders else next(unscored, ""),
            **columns,
        )
        CASE_ROWS.write(case_row(case, dataset=dataset.pk) for case in cases)
        return dataset

    def note(self, row: Dataset) -> str:
        return counted(row.size, "case")

    def show(self, row: Dataset) -> dict[str, Any]:
        return super().show(row) | {"size": row.size}


def case_row(case: Case, *, dataset: int | None = None, run: str | None = None, content: str = "") -> Row:
    """A row for `CASE_ROWS`. `run` is a run's id in hex."""
    content = content or digest((case.task, case.expected, case.files))
    return dataset, run, case.id, content, fingerprint(case.graders), json_text(case.tags), json_text(case)


def _content(folder: Path | None, name: str) -> bytes:
    if folder is None:
        raise Invalid("is only read from a project file. Send the rows as `cases`.")
    try:
        with (folder / name).open("rb") as file:
            return file.read(casefiles.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{folder / name} cannot be read: {error.strerror}. Check the path.") from None


def _filled(actor: Actor, spec: DatasetSpec, cases: list[Case], folder: Path | None) -> DatasetSpec:
    """The spec with its graders prepared, and with cases that those graders can score."""

    @cache
    def prepared(written: bytes) -> GraderSpec:
        grader = msgspec.json.decode(written, type=GraderSpec)
        if graders.runs_code(grader):
            actor.require(Role.OPERATOR, f"use a {grader.id} grader")
        return graders.prepare(grader, folder)

    def prepare(specs: list[GraderSpec]) -> list[GraderSpec]:
        ready = []
        for index, grader in enumerate(specs):
            with within(f"graders[{index}]"):
                ready.append(prepared(msgspec.json.encode(grader)))
        return ready

    shared = prepare(spec.graders)
    for index, case in enumerate(cases):
        try:
            if case.files:
                actor.require(Role.OPERATOR, "give a case starting files")
                check_names(case.files)
            if case.graders:
                cases[index] = case = replace(case, graders=prepare(case.graders))
            for grader in lineup(shared, case.graders).values() if case.graders else shared:
                graders.check_case(grader, case)
        except Refusal as refusal:
            place = f'case {index + 1} ("{case.id}")'
            raise type(refusal)(f"{spec.file + ': ' if spec.file else ''}{place}: {refusal}") from None
    return DatasetSpec(id=spec.id, version=spec.version, graders=shared, cases=cases)


DATASETS = Datasets()
