"""A dataset's cases, and datasets from uploaded files."""

from typing import Annotated, Any

from django.core.files.uploadedfile import UploadedFile
from msgspec import Meta, Struct
from rest_framework.parsers import MultiPartParser

from evaluation.catalog import casefiles
from evaluation.catalog.datasets import DATASETS, DatasetSpec
from evaluation.catalog.models import CaseRow
from everdict import specs
from everdict.api import Call, Page, Paging, Reply, endpoint, page, route, wire
from everdict.api.sections import Definition, created
from everdict.errors import Invalid, within
from everdict.specs import Id, Ref, documents
from everdict.workspaces.access import Role
from everdict.workspaces.masking import masked
from everdict.workspaces.sections import to_json


class CaseFilter(Paging):
    version: Id = "latest"
    id: list[str] = []


class Upload(Struct):
    file: Annotated[str, Meta(extra_json_schema={"format": "binary"})]
    dataset: Annotated[str, Meta(description="`version`, `sheet`, `fields` and `graders`, as JSON.")] = "{}"


@endpoint(Role.VIEWER)
def list_cases(call: Call, name: str, query: CaseFilter) -> Page[dict[str, Any]]:
    """List a dataset's cases, in their order."""
    dataset = DATASETS.get(call.workspace, Ref(id=name, version=query.version))

    def show(rows: list[CaseRow]) -> list[object]:
        return [masked(call.actor, to_json(row.case)) for row in rows]

    return page(call, query, dataset.cases.all(), show, "pk", key__in=query.id)


@endpoint(Role.MEMBER, 201, 200, takes=Upload, gives=Definition, parser=MultiPartParser)
def upload(call: Call, name: str) -> Reply:
    """Define a dataset from a JSONL, JSON, CSV, TSV, YAML or xlsx file."""
    wire.check_size(call.request, casefiles.MAX_FILE_BYTES)
    form: Any = call.request.data
    for part in form.keys() - set(Upload.__struct_fields__):
        raise Invalid("is unknown. The form has the parts `file` and `dataset`.", part)
    if not isinstance(file := form.get("file"), UploadedFile):
        raise Invalid("is required. Send it as in `curl -F file=@cases.csv`.", "file")
    with within("dataset"):
        written = specs.parse(dict[str, specs.Verbatim], documents.load(str(form.get("dataset") or "{}")))
        for key in written.keys() & {"id", "file", "cases"}:
            raise Invalid("comes from the path and the file. Remove it.", key)
    spec = specs.parse(DatasetSpec, written | {"id": name})
    with within("file"):
        cases = casefiles.read_cases(str(file.name), file.read(), spec.fields, spec.sheet)
    saved = DATASETS.save_cases(call.actor, spec, cases)
    return created(saved, DATASETS.show(saved.row))


urlpatterns = [route("datasets/<name>/cases", get=list_cases), route("datasets/<name>/upload", post=upload)]
