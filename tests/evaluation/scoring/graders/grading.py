"""Takes a grader from its YAML to its scores, as a run does."""

from functools import partial

from evaluation.scoring.graders import build, check_case, prepare
from evaluation.trial import Answer, Case, GraderSpec
from everdict.specs import parse
from everdict.specs.yaml_text import load_yaml
from tests.everdict.children.support import Bench


def prepared(kind, config="", project=None):
    return prepare(parse(GraderSpec, load_yaml(f"{{id: {kind}, config: {{{config}}}}}")), project)


def scores(spec, *answers, folder=None, **case):
    bench, case = Bench(), Case(task="the task", **case)
    check_case(spec, case)
    grade = build(spec, bench)
    answers = [Answer(answer) if isinstance(answer, str) else answer for answer in answers]
    return bench.run(*(partial(grade, case, answer, folder) for answer in answers))


def passes(spec, *answers, **case):
    return [score.passed for score in scores(spec, *answers, **case)]
