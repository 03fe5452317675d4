"""The list, detail and form pages that every section of stored entries gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from msgspec import inspect

from everdict.admin.forms import Layout, SpecForm
from everdict.admin.inputs import members
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.errors import Conflict
from everdict.specs import Ref
from everdict.workspaces.access import Role
from everdict.workspaces.entries import EntrySection, StoredSection, VersionedSection
from everdict.workspaces.masking import masked


def refuse_taken(section: StoredSection[Any, Any], visit: Visit, name: str) -> None:
    if section.rows(visit.workspace).filter(name=name).exists():
        raise Conflict(f"this {section.noun} exists already. Open it to change it.", "id")


@dataclass(frozen=True)
class EntryPages:
    """`columns` read what the section shows of a row. `more` adds to the context of `template`."""

    section: StoredSection[Any, Any]
    about: str
    columns: Mapping[str, Callable[[dict[str, Any]], object]]
    layout: Layout = field(default_factory=Layout)
    template: str = "everdict/entry.html"
    more: Callable[[Visit, Any], dict[str, Any]] = lambda visit, row: {}
    form: Callable[..., HttpResponse | Done] | None = None
    role: Role = Role.MEMBER

    @property
    def versioned(self) -> bool:
        return isinstance(self.section, VersionedSection)

    @property
    def routes(self) -> dict[str, str]:
        noun = self.section.noun
        own = {verb: f"admin:{noun}-{verb}" for verb in ("new", "edit")}
        return own | {
            "list": f"admin:{self.section.name}",
            "show": f"admin:{noun}",
            "delete": f"{noun}-delete",
        }

    def register(self, group: str, order: int, icon: str) -> None:
        name, noun = self.section.name, self.section.noun
        menu(group, order, name.capitalize(), icon, name)
        page(f"{name}/", name)(self._list)
        # No id starts with a dash.
        page(f"{name}/-/new/", f"{noun}-new", self.role)(self.form or self._form)
        page(f"{name}/<name>/", noun)(self._show)
        page(f"{name}/<name>/edit/", f"{noun}-edit", self.role)(self.form or self._form)
        if not self.versioned:
            action(f"{name}/<name>/delete/", f"{noun}-delete", self.role)(self._delete)

    def find(self, visit: Visit, name: str) -> Any:
        version = visit.request.GET.get("version") if self.versioned else None
        return self.section.get(
            visit.workspace, Ref(id=name, version=(version or "latest").replace("\0", ""))
        )

    def _shown(self, visit: Visit, row: Any) -> dict[str, Any]:
        return masked(visit.actor, self.section.show(row))

    def _role_to_change(self, visit: Visit, row: Any) -> Role:
        """The form would show what is masked."""
        hides = masked(visit.actor, row.spec) != row.spec
        return max(self.section.role(self.section.spec(row)), Role.ADMIN if hides else self.role)

    def _list(self, visit: Visit) -> HttpResponse:
        rows = self.section.rows(visit.workspace).filter(name__icontains=visit.asked("q"))
        latest = rows.filter(pk__in=rows.values("name").annotate(last=Max("pk")).values("last"))
        paged = visit.paged(latest.order_by("name"))
        shown = [(row, self._shown(visit, row)) for row in paged]
        lines = [(row, [cell(entry) for cell in self.columns.values()]) for row, entry in shown]
        title = self.section.name.capitalize()
        return render(visit, "everdict/entries.html", title, pages=self, page=paged, lines=lines)

    def _show(self, visit: Visit, name: str) -> HttpResponse:
        row = self.find(visit, name)
        apart = ("id", "version", "project", "created_at")
        facts = {key: value for key, value in self._shown(visit, row).items() if key not in apart}
        versions = self.section.rows(visit.workspace).filter(name=name).order_by("-pk").defer("spec")
        context = {"pages": self, "row": row, "facts": facts.items(), "versions": versions[:30]}
        may_change = visit.actor.role >= self._role_to_change(visit, row)
        return render(visit, self.template, name, may_change=may_change, **context | self.more(visit, row))

    def _form(self, visit: Visit, name: str = "") -> HttpResponse | Done:
        section, stored = self.section, {}
        if name:
            row = self.find(visit, name)
            visit.actor.require(self._role_to_change(visit, row), f"change this {section.noun}")
            stored = {key: value for key, value in row.spec.items() if key != "version"}
        shapes: list[Any] = members(inspect.type_info(section.spec_type))
        kinds = {shape.tag: shape for shape in shapes}
        shape = kinds.get(stored.get(shapes[0].tag_field) or visit.asked("kind"), shapes[0])
        fixed = ({"id": name} if name else {}) | ({shape.tag_field: shape.tag} if shape.tag else {})
        form = SpecForm(visit, shape.cls, self.layout, stored, fixed)

        def save(written: dict[str, Any]) -> Any:
            if not name:
                refuse_taken(section, visit, written["id"])
            return section.save(visit.actor, written)

        if saved := form.attempt(save):
            return Done(f"{saved.row} was {saved.change}.", url(section.noun, saved.row.name))
        title = f"Edit {name}" if name else f"New {section.noun}"
        tabs = list(kinds) if len(kinds) > 1 and not name else []
        return render(
            visit,
            "everdict/entry_form.html",
            title,
            pages=self,
            form=form,
            kinds=tabs,
            kind=shape.tag,
            new=not name,
        )

    def _delete(self, visit: Visit, name: str) -> Done:
        assert isinstance(self.section, EntrySection)
        self.section.delete(visit.actor, self.find(visit, name))
        return Done(f"{name} was deleted.", url(self.section.name))
