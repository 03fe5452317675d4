from datetime import timedelta

import pytest
from django.utils import timezone

from schedules.models import Run
from tests.projects import agreeable, project
from tests.servers.mock import Raw


@pytest.fixture
def night(run, server):
    """Runs a real scorecard, and dates it `days` ago. The agent fails or is out for the given cases."""

    def go(days, failing=(), down=(), count=20, version="1", change=lambda content: None, **options):
        def script(request):
            if request.path != "/run":
                return agreeable(request)
            number = int(request.text[1:])
            return Raw(503) if number in down else "wrong" if number in failing else request.text

        server.script = script
        content = project(server.url, count, **options)
        content["harnesses"][0]["version"] = version
        content["schedules"][0]["scorecard"]["harness"] = {"id": "agent", "version": version}
        for number, case in enumerate(content["datasets"][0]["cases"]):
            case["tags"] = ["even" if number % 2 == 0 else "odd"]
        change(content)
        result = run(content).json
        Run.objects.filter(pk=result["id"]).update(scheduled_for=timezone.now() - timedelta(days))
        return result

    return go
