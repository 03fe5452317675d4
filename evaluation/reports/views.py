"""The `views` section."""

from django.utils import timezone

from evaluation.reports.models import View
from evaluation.reports.spec import ViewSpec
from everdict.workspaces.entries import EntrySection
from everdict.workspaces.models import Workspace


class Views(EntrySection[ViewSpec, View]):
    name = "views"
    noun = "view"
    order = 60
    model = View
    spec_type = ViewSpec

    def check(self, workspace: Workspace, spec: ViewSpec) -> None:
        spec.period(timezone.now())


VIEWS = Views()
