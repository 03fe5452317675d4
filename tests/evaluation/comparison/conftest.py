import pytest

from everdict.alerts.models import Event
from tests.projects import project, write
from tests.servers.mock import Raw, verdict


class Nightly:
    """A schedule of 30 cases whose agent gets the first `wrong` of them wrong."""

    def __init__(self, cli, server, folder):
        self.cli, self.server, self.folder = cli, server, folder
        self.wrong, self.judge = 0, lambda request: verdict()
        self.configure()
        server.script = self.reply

    def configure(self, count=30, **options):
        self.project = project(self.server.url, count, **options)

    def reply(self, request):
        if request.path != "/run":
            return self.judge(request)
        return "wrong" if int(request.text[1:]) < self.wrong else request.text

    def run(self, wrong=0, *options):
        self.wrong = wrong
        return self.cli("runschedule", write(self.folder, self.project), "--json", *options)

    def id(self, wrong=0):
        return self.run(wrong).json["id"]

    def judge_down(self):
        self.judge = lambda request: Raw(200, {"choices": [{"message": {"content": "No idea."}}]})

    def calls(self, path):
        return sum(request.path.endswith(path) for request in self.server.requests)

    @property
    def alerts(self):
        events = Event.objects.filter(kind__in=("regression", "recovered")).order_by("pk")
        return [event.kind for event in events]


@pytest.fixture
def nightly(cli, server, tmp_path):
    return Nightly(cli, server, tmp_path)
