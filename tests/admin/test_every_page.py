"""Promises that hold for all pages. The crawl must reach every route, so a new page is covered too."""

import re
from urllib.parse import quote

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from everdict.admin.site import site
from everdict.workspaces.access import Role
from everdict.workspaces.sections import SECTIONS
from tests.admin.furnishing import MARKUP, SECRET, furnish
from tests.admin.surfing import Surfer, route_of


def test_planted_markup_shows_as_text_and_secrets_never_show(root, furnished):
    Surfer(Role.VIEWER)
    pages = root.crawl()
    reached = {route_of(link) for page in pages for link in (page.url, *(f.action for f in page.posting))}
    assert {pattern.name for pattern in site.pages} - reached == set()
    assert {page.url: page.status for page in pages if page.status != 200} == {}
    for page in pages:
        assert not [tag for tag, attrs in page.elements if "planted" in (tag, *attrs)], page.url
        assert not [attrs for tag, attrs in page.elements if tag == "img"], page.url
        assert SECRET not in page.html, page.url
    shown = {route_of(page.url) for page in pages if MARKUP in page.text}
    assert shown >= {"index", "trial", "diff", "scorecard", "dataset", "chore", "session", "report", "events"}


@pytest.mark.once
def test_pages_and_buttons_keep_to_workspace_and_role(root, furnished):
    viewer, neighbour, stranger = Surfer(Role.VIEWER), Surfer(Role.ADMIN, "next-door"), Client()
    pages = root.crawl()
    reads = {route_of(page.url): page.url.partition("?")[0] for page in pages}
    writes = {route_of(form.action): form.action for page in pages for form in page.posting}
    for path in reads.values():
        assert stranger.get(path).url.startswith("/admin/login/")
        page = neighbour.get(path)
        assert page.status == 404 or "private" not in page.html.replace(path, ""), path
        assert MARKUP not in page.text, path
        assert [form.action for form in viewer.get(path).posting] == [], path
    for path in writes.values():
        assert stranger.post(path).url.startswith("/admin/login/")
        assert viewer.post(path).status == 403, path
        assert neighbour.post(path, {"workspace": "default"}).status == 404, path
        if path.count("/") > 3 and "/-/" not in path and "budget" not in path:
            assert neighbour.post(path).status == 404, path


@pytest.mark.once
def test_saving_an_untouched_form_changes_nothing(root, operator, furnished):
    def definitions():
        return [
            list(section.rows(operator.workspace).order_by("pk").values()) for section in SECTIONS.values()
        ]

    before = definitions()
    lists = [root.get(f"{name}/") for name in SECTIONS if name != "datasets"]
    shown = {link for page in lists for link in page.links if re.fullmatch(rf"{page.url}[\w-]+/", link)}
    forms = [root.get(f"{link}edit/") for link in shown]
    assert len(forms) > 10
    for page in forms:
        assert root.post(page.url, page.form.values).url != page.url
    assert definitions() == before


@pytest.mark.once
def test_queries_do_not_grow_with_the_data(root, operator, server, tmp_path, furnished):
    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            root.client.get(path)
        return len(captured)

    paths = {route_of(page.url): page.url for page in reversed(root.crawl(each=2))}.values()
    before = {path: queries(path) for path in paths}
    furnish(operator, server, tmp_path, "more")
    root.get("spend/")  # The first look at new charges sums them up.
    assert {path: (count, now) for path, count in before.items() if (now := queries(path)) > count} == {}


def test_nonsense_in_an_address_or_a_form_is_never_a_server_error(root, furnished):
    pages = root.crawl(each=1)
    keys = (
        "page",
        "q",
        "status",
        "version",
        "baseline",
        "kind",
        "tag",
        "show",
        "metric",
        "from",
        "cron",
        "at",
    )
    for nonsense in ("\0", "9" * 400):
        for page in {route_of(page.url): page for page in pages}.values():
            path = page.url.partition("?")[0]
            assert root.client.get(path, dict.fromkeys(keys, nonsense)).status_code in (200, 400, 404), path
            for form in page.posting:
                if form.action == page.url:
                    typed = {name: nonsense for name in form.values if name != "workspace"}
                    assert root.client.post(page.url, typed).status_code in (200, 302, 400), path
        assert root.client.get(f"/admin/runs/{quote(nonsense)}/").status_code in (400, 404)
