"""JSON Schema validation that never fetches anything. The `json_schema` grader runs it in a child.

It lies outside `graders` so that the child need not import them all.
"""

import json
import re
from functools import lru_cache
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def schema_problem(schema: dict[str, Any]) -> str:
    try:
        if not isinstance(schema.get("$schema", ""), str):
            return "$schema must be text."
        validator_for(schema, Draft202012Validator).check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
        _follow_references(root, Registry().resolver_with_root(root))
    except SchemaError as error:
        return f"is not a JSON Schema at {error.json_path}: {error.message}."
    except Unresolvable as error:
        return f'$ref "{error.ref}" is not in the schema, and nothing is fetched. Put it under $defs.'
    return ""


def _follow_references(resource: Resource[Any], resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for part in resource.subresources():
        _follow_references(part, resolver.in_subresource(part))


def misfit(output: str, schema: str) -> str:
    """Why the output does not fit, or nothing if it does."""
    fenced = _FENCED.fullmatch(output.strip())
    try:
        document = json.loads(fenced[1] if fenced else output, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        return f"The output is not JSON: {error}."
    problem = best_match(_validator(schema).iter_errors(document))
    if problem is None:
        return ""
    detail = problem.message if len(problem.message) < 300 else f'breaks its "{problem.validator}" rule'
    return f"{problem.json_path}: {detail}."


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


@lru_cache(maxsize=256)
def _validator(schema: str) -> Validator:
    loaded = json.loads(schema)
    # An empty registry replaces the default one, which downloads references.
    validator: Validator = validator_for(loaded, Draft202012Validator)(loaded, registry=Registry())
    return validator
