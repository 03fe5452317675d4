"""What the graders that run code in a child process have in common."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from evaluation.scoring.graders.base import Grader
from evaluation.trial import MAX_OUTPUT_BYTES
from everdict.children.environment import Variables
from everdict.children.functions import Function
from everdict.children.pool import Pool
from everdict.specs import Seconds
from everdict.supplies import Supplies

_pools: dict[object, Pool] = {}


class CodeGrader(Grader):
    """`locate` fills in `folder`, where relative paths start, and `fingerprint`, a digest of the code."""

    runs_code: ClassVar[bool] = True

    timeout: Seconds = 60
    env: Variables = {}
    folder: str = ""
    fingerprint: str = ""


def shared_pool(
    supplies: Supplies, function: Function, offered: Sequence[str], env: Mapping[str, str]
) -> Pool:
    """One pool per function and piece of work, though every case may configure its grader differently."""
    key = (id(supplies), function, frozenset(env.items()))
    if key not in _pools:
        _pools[key] = Pool(function, offered, env, MAX_OUTPUT_BYTES)
        supplies.on_close(lambda: _pools.pop(key).close())
    return _pools[key]
