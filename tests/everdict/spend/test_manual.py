import re
import shlex

from everdict import documents
from tests.installation import ROOT
from tests.projects import cases, write


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_examples_on_models_alerts_and_spend_make_one_working_project(cli, tmp_path):
    content = {
        "datasets": [{"id": "maths", "cases": cases(2)}],
        "harnesses": [{"id": "my-agent", "kind": "model", "model": "claude"}],
    }
    for page in ("models.md", "alerts.md", "spend.md"):
        for example in examples(page, "yaml"):
            content |= documents.load(example)
    quote = cli("runschedule", write(tmp_path, content), "--dry-run", "--json").json
    assert (quote["calls"], "no price" in quote["basis"]) == (4, False)
    commands = examples("spend.md", "sh")[0].splitlines()
    assert [cli(*shlex.split(line)[1:], "--json").json["usd"] for line in commands] == [100, None]
