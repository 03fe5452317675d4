import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.installation import ROOT
from tests.waiting import wait_for


def example(page):
    return re.search(r"```sh\n(.*?)```", Path(ROOT, "docs", page).read_text(), re.DOTALL)[1]


@pytest.mark.once
def test_the_manuals_examples_work_on_a_real_service(install, server):
    server.script = "It is Lima."
    service = install.start("serve", "--port", 0)
    wait_for(lambda: "serving at" in service.out.read_text())
    url = re.search(r"http://\S+", service.out.read_text())[0]
    script = (
        f'everdict() {{ "{sys.executable}" -m everdict "$@"; }}\n{example("security.md")}{example("api.md")}'
    )
    env = install.env | {"URL": url, "AGENT": f"{server.url}/run", "no_proxy": "*"}
    done = subprocess.run(["sh", "-ec", script], cwd=install.folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["results"][0]["schedule"] == "nightly"
    wait_for(lambda: install.query("SELECT pass_rate FROM scorecards_scorecard") == [(1.0,)])
