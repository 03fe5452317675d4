"""An agent in this process, with a scripted model. Tests move its clock and work its runs by hand."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from chores import listing, occurrences, syncing
from chores.agents import drivers, threads
from chores.agents.section import AGENTS
from everdict.providers.section import MODELS
from schedules.clock import firing
from schedules.engine import attempts, leases
from schedules.models import Run, Schedule


def model(url, provider="openai", **more):
    price = {"input": 100, "output": 100}  # A cent for each of the mock's calls.
    return {"id": "m", "provider": provider, "model": "m", "base_url": f"{url}/v1", "price": price, **more}


def is_opening(request):
    """Whether a request to the model ends with a user's message, as opposed to tool results."""
    last = request.json["messages"][-1]
    blocks = last["content"] if isinstance(last["content"], list) else [{"type": "text"}]
    return last["role"] == "user" and blocks[-1]["type"] == "text"


def race(count, act):
    """The results or errors of `act`, started on many connections at the same instant."""
    barrier = Barrier(count)

    def contender(_):
        try:
            connection.ensure_connection()
            barrier.wait()
            return act()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(contender, range(count)))


class Stage:
    def __init__(self, operator, server, name="eve"):
        self.operator, self.server, self.name = operator, server, name
        MODELS.save(operator, model(server.url))
        self.configure()
        drivers.start(operator, self.agent, ["chat", "chore"])

    @property
    def agent(self):
        return AGENTS.get(self.operator.workspace, self.name)

    def configure(self, **settings):
        AGENTS.save(self.operator, {"id": self.name, **settings})

    def use_model(self, provider="openai", **more):
        MODELS.save(self.operator, model(self.server.url, provider, **more))

    def write(self, name="job", body="Do it.", **settings):
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
        (self.agent.home / "chores" / f"{name}.md").write_text(f"---\n{lines}---\n{body}\n")
        self.sync()
        return self.chore(name)

    def sync(self):
        syncing.sync(self.agent)

    def chore(self, name="job"):
        return occurrences.find(self.agent, name, or_deleted=True)

    def shown(self, name="job"):
        return listing.show(self.chore(name))

    def statuses(self, name="job"):
        return [run.status for run in listing.runs_of(self.chore(name))][::-1]

    def tick(self, **which):
        """Move the clock to the next fire."""
        rows = Schedule.objects.filter(next_fire_at__isnull=False, **which)
        firing.fire_due(rows.earliest("next_fire_at").next_fire_at, rows)

    def work(self):
        """Work all that can run, and give those runs in order."""
        worked = []
        while run := leases.unclaimed().order_by("created_at").first():
            attempts.attempt(run.pk)
            worked.append(Run.objects.get(pk=run.pk))
            assert len(worked) < 100
        return worked

    def said(self, thread, role):
        return list(threads.messages(thread).filter(role=role).values_list("text", flat=True))
