import re
import shlex
from datetime import UTC, datetime

import pytest

from schedules.recurrence import Recurrence
from tests.installation import ROOT

EXAMPLES = [
    example
    for cell in re.findall(r"^\| (`.*?) \|", (ROOT / "docs/recurrence.md").read_text(), re.M)
    for example in re.findall(r"`(.*?)`", cell)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_timing_in_the_manual_fires(example):
    now = datetime(2027, 1, 4, tzinfo=UTC)
    assert Recurrence(**{"rrule" if "FREQ" in example else "cron": example}, anchor=now).after(now) > now


def test_the_schedules_page_opens_with_an_example_that_works(cli, tmp_path, monkeypatch):
    content, commands = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/schedules.md").read_text(), re.S)
    (tmp_path / "everdict.yaml").write_text(content)
    monkeypatch.chdir(tmp_path)
    results = [cli(*shlex.split(line)[1:]) for line in commands.splitlines()]
    assert [(result.code, "nightly" in result.out) for result in results] == [(0, True)] * 3
