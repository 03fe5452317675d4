"""Reads pages, follows links and fills in forms, as a browser without scripts would."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qs, urldefrag, urljoin, urlsplit

from django.contrib.auth.models import User
from django.test import Client
from django.urls import resolve

from everdict.workspaces.access import Role, open_workspace
from everdict.workspaces.models import Membership


@dataclass
class Form:
    action: str
    method: str
    values: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.links, self.forms, self.elements, self.text = response.status_code, [], [], [], ""
        request = response.wsgi_request
        self.url, self._field = request.get_full_path(), None
        self.html = response.getvalue().decode()
        if "html" in response["Content-Type"]:
            self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.elements.append((tag, attrs))
        name, value = attrs.get("name"), attrs.get("value") or ""
        if link := attrs.get("href" if tag == "a" else "hx-get"):
            self.links.append(urldefrag(urljoin(self.url, link)).url)
        if tag == "form":
            action = urldefrag(urljoin(self.url, attrs.get("action", ""))).url
            self.forms.append(Form(action, attrs.get("method", "get")))
        elif tag in ("input", "select", "textarea") and name and self.forms:
            values = self.forms[-1].values.setdefault(name, [])
            self._field = (tag, name) if tag != "input" else None
            if attrs.get("type") == "checkbox":
                self.forms[-1].options.setdefault(name, []).append(value)
                values += [value or "on"] * ("checked" in attrs)
            elif tag != "select":
                values.append(value)
        elif tag == "option" and self._field:
            form, name = self.forms[-1], self._field[1]
            form.options.setdefault(name, []).append(value)
            if "selected" in attrs or not form.values[name]:
                form.values[name] = [value]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._field = None

    def handle_data(self, data):
        self.text += data
        if self._field and self._field[0] == "textarea":
            self.forms[-1].values[self._field[1]] = [re.sub("\r?\n", "\r\n", data.removeprefix("\n"))]

    @property
    def posting(self):
        return [form for form in self.forms if form.method == "post" and "workspace" in form.values]

    @property
    def form(self):
        """The one that posts to the page itself."""
        return [form for form in self.posting if form.action == self.url][-1]


class Surfer:
    def __init__(self, role=Role.OPERATOR, workspace="default"):
        self.client = Client()
        self.user = User.objects.create(
            username=f"{role.name}-{workspace}", is_superuser=role == Role.OPERATOR
        )
        if role < Role.OPERATOR:
            Membership.objects.create(workspace=open_workspace(workspace), user=self.user, role=role)
        self.client.force_login(self.user)

    def get(self, path):
        return Page(self.client.get(urljoin("/admin/", path), follow=True))

    def post(self, path, values=None):
        return Page(self.client.post(urljoin("/admin/", path), values or {}, follow=True))

    def submit(self, path, values=None):
        form = self.get(path).form
        return self.post(form.action, form.values | (values or {}))

    def crawl(self, each=math.inf):
        """The pages that links lead to: each kind of query once, and the ends of each grid of trials.

        Of one route it takes at most `each` plain addresses.
        """
        pages, waiting, taken = {}, ["/admin/"], Counter()
        while waiting:
            parts = urlsplit(link := waiting.pop(0))
            query = parse_qs(parts.query)
            shape = (*sorted(query.keys() - {"workspace"}), *query.get("kind", ()))
            key = (route_of(link), *shape) if shape else parts.path
            if key not in pages and (shape or taken[route_of(link)] < each):
                taken[route_of(link)] += not shape
                pages[key] = page = self.get(link)
                links = [link for link in page.links if link.startswith("/admin/") and "/auth/" not in link]
                trials = [link for link in links if "/trials/" in link and "/trials/" not in page.url]
                waiting += [link for link in links if "/trials/" not in link] + trials[:1] + trials[-1:]
        return list(pages.values())


def route_of(link):
    return resolve(urlsplit(link).path).url_name
