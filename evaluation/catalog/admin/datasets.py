"""Datasets: their cases, and the upload."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from evaluation.catalog.admin.upload import UploadForm
from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.models import Dataset
from everdict.admin.entries import EntryPages
from everdict.admin.pages import Done, render, url
from everdict.admin.visits import Visit
from everdict.workspaces.masking import masked


def _cases(visit: Visit, dataset: Dataset) -> dict[str, Any]:
    rows = dataset.cases.order_by("pk")
    if words := visit.asked("q"):
        found = Q(body__icontains=words)
        if not visit.may_manage:
            # Searching letter by letter would spell out the hidden variables of a case's graders.
            found = (found & ~Q(body__contains='"env":{')) | Q(key__icontains=words)
        rows = rows.filter(found)
    return {"page": visit.paged(rows)}


def _upload(visit: Visit, name: str = "") -> HttpResponse | Done:
    """The file stays in the browser and is sent with each preview, so nothing unsaved is kept here."""
    form = UploadForm(visit, masked(visit.actor, PAGES.find(visit, name).spec) if name else {})
    cases = form.attempt(form.read)
    if cases and visit.asked("save") and (saved := form.attempt(lambda written: form.save(written, cases))):
        return Done(
            f"{saved.row} was {saved.change}: {DATASETS.note(saved.row)}.", url("dataset", saved.row.name)
        )
    title = f"New version of {name}" if name else "Upload a dataset"
    return render(visit, "catalog/upload.html", title, form=form, cases=cases)


PAGES = EntryPages(
    DATASETS,
    "A dataset holds the cases that your agent is asked, and says how to grade them.",
    {
        "Cases": lambda dataset: f"{dataset['size']:,}",
        "Graders": lambda dataset: ", ".join(grader["id"] for grader in dataset.get("graders", ())),
    },
    template="catalog/dataset.html",
    more=_cases,
    form=_upload,
)
PAGES.register("Catalog", 10, "table_rows")
