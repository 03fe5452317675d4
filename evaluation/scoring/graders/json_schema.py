"""The output is JSON that fits a schema."""

import json
from pathlib import Path
from typing import Any, Self

from evaluation.scoring.graders.base import Grade, Grader, verdict
from evaluation.scoring.graders.code import shared_pool
from evaluation.scoring.graders.patterns import Pattern, find_last
from evaluation.trial import Answer, Case, Score
from everdict.children.functions import Function
from everdict.errors import Invalid, Outage
from everdict.specs.expressions import compiled
from everdict.supplies import Supplies

MAX_SECONDS = 10


class JsonSchema(Grader):
    schema: dict[str, Any]
    output_pattern: Pattern | None = None

    def locate(self, folder: Path) -> Self:
        from evaluation.scoring.schema_check import schema_problem

        if self.output_pattern:
            compiled(self.output_pattern, "output_pattern")
        if problem := schema_problem(self.schema):
            raise Invalid(problem, "schema")
        return self

    def connect(self, supplies: Supplies) -> Grade:
        # Patterns and references can make validation endless, and only a process can be stopped.
        function = Function("evaluation.scoring.schema_check:misfit", Path(__file__).parents[3])
        pool = shared_pool(supplies, function, ("schema",), {})
        schema = json.dumps(self.schema)

        async def grade(case: Case, answer: Answer, folder: Path | None) -> Score:
            pattern = self.output_pattern
            output = await find_last(pattern, answer.output) if pattern else answer.output
            if output is None:
                return verdict(False, f'The output does not match "{pattern}".')
            reply = await pool.call(output, {"schema": schema}, MAX_SECONDS)
            if reply.failure:
                raise Outage(f"Validation {reply.failure}")
            return verdict(not reply.value, reply.value)

        return grade
