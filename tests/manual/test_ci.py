import shlex
import shutil

import pytest
import yaml

from tests.manual.pages import runs
from tests.projects import project, write


@pytest.mark.once
@runs("ci.md", workflow="jobs:")
def test_the_workflow_holds_a_pull_request_against_main(workflow, install, server):
    steps = [step.get("run", "") for step in yaml.safe_load(workflow)["jobs"]["evals"]["steps"]]
    accept, run, summarize = (
        shlex.split(step.split(">>")[0])[1:] for step in steps if step.startswith("everdict")
    )
    write(install.folder, project(server.url, 30), "everdict.yaml")
    assert install.run(*run).code == 0

    restored = {"EVERDICT_HOME": str(shutil.copytree(install.home, install.folder / "restored"))}
    server.script = "wrong"

    assert install.run(*run, env=restored).code == 1
    assert "Regression" in install.run(*summarize, env=restored).out
    assert "no regression" in (install.folder / "junit.xml").read_text()
    assert install.run(*accept, env=restored).code == install.run(*run, env=restored).code == 0
