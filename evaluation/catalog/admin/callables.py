"""Harnesses, judges and models, each with a form to try it."""

from collections.abc import Callable
from typing import Any

from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.judges import JUDGES
from evaluation.catalog.trying import try_harness, try_judge
from evaluation.harnesses.model import ModelHarness
from evaluation.trial import Case
from everdict.admin.entries import EntryPages
from everdict.admin.forms import Layout, SpecForm
from everdict.admin.visits import Visit
from everdict.providers.section import MODELS
from everdict.specs import Spec, Text, parse


class Sample(Spec):
    task: Text
    output: str = ""
    expected: str | None = None

    @property
    def case(self) -> Case:
        return Case(id="try", task=self.task, expected=self.expected)


def _trying(call: Callable[[Visit, Any, Sample], object], *, judged: bool = False) -> Any:
    def more(visit: Visit, row: Any) -> dict[str, Any]:
        layout = Layout({"": Sample.__struct_fields__}, without=() if judged else ("output", "expected"))
        form = SpecForm(visit, Sample, layout)
        result = form.attempt(lambda written: call(visit, row, parse(Sample, written)))
        return {"form": form, "score" if judged else "answer": result}

    return more


def _named(ref: Any) -> str:
    return f"{ref['id']}@{ref.get('version', 'latest')}" if isinstance(ref, dict) else str(ref)


def _agent(harness: dict[str, Any]) -> str:
    found = next((harness[key] for key in ("url", "command", "function", "model") if key in harness), "")
    return " ".join(found) if isinstance(found, list) else _named(found)


EntryPages(
    HARNESSES,
    "A harness puts a case to your agent and brings back its answer.",
    {"Kind": lambda harness: harness["kind"], "Agent": _agent},
    Layout(
        {"": ("id", "url", "command", "function", "model", "venv", "output", "headers", "system", "env")},
        {
            "url": 'Gets a POST of {"task", "case_id", "trial"}.',
            "output": "Where the answer is in the JSON reply, as JMESPath.",
            "headers": 'For example Authorization: {secret: my-key, prefix: "Bearer "}',
            "command": "For example my-agent --prompt {{task}}",
            "function": "file.py:function or package.module:function",
            "folder": "Where relative paths start.",
            "env": "For example API_KEY: {secret: my-key}",
            "timeout": "Seconds for each trial.",
            "priced_as": "The model whose prices apply to the tokens that it reports.",
        },
        without=("fingerprint",),
    ),
    "catalog/callable.html",
    _trying(lambda visit, row, sample: try_harness(visit.actor, HARNESSES.spec(row), sample.case)),
).register("Catalog", 20, "cable")

EntryPages(
    JUDGES,
    "A judge is a model that scores an answer against a rubric.",
    {"Model": lambda judge: _named(judge["model"]), "Rubric": lambda judge: judge["rubric"]},
    Layout(
        {"": ("id", "model", "rubric", "reference", "threshold")},
        {
            "rubric": "What a passing answer is like.",
            "reference": "Show the judge each case's expected answer.",
            "threshold": "From 0 to 1. With one, the judge's score decides instead of its pass or fail.",
        },
    ),
    "catalog/callable.html",
    _trying(
        lambda visit, row, sample: try_judge(visit.actor, JUDGES.spec(row), sample.case, sample.output),
        judged=True,
    ),
).register("Catalog", 30, "gavel")

EntryPages(
    MODELS,
    "A model is what judges, agents and model harnesses call.",
    {
        "Provider": lambda model: model.get("provider", "openai"),
        "Model": lambda model: model["model"],
        "Address": lambda model: model.get("base_url"),
    },
    Layout(
        {"": ("id", "provider", "model", "base_url", "api_key_secret")},
        {
            "provider": "openai stands for any compatible server.",
            "model": "The provider's name for it, such as gpt-4o.",
            "base_url": "Empty for the provider's own.",
            "api_key_secret": "Store the key under Secrets first.",
            "price.input": "USD per million tokens. Empty for the list price.",
        },
    ),
    "catalog/callable.html",
    _trying(
        lambda visit, row, sample: try_harness(
            visit.actor, ModelHarness(id=row.name, model=row.ref), sample.case
        )
    ),
).register("Catalog", 40, "neurology")
