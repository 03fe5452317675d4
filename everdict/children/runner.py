"""The script inside a pooled Python child: imports one function, then calls it once per line of JSON.

It runs in the user's own interpreter, so it needs only the standard library of Python 3.9.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import sys
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Any

MARK = b"\x1e"


class _ProjectFirst:
    """Without this, our installed packages would hide a user's folder that has no `__init__.py`."""

    def __init__(self, roots: list[str]) -> None:
        self.roots = roots

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in ("evaluation", "schedules", "chores"):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, self.roots)
        if spec and spec.submodule_search_locations:
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


def _load(source: str, name: str) -> Any:
    path = Path(source).absolute()
    roots = [str(path.parent), str(Path.cwd())] if source.endswith(".py") else [str(Path.cwd())]
    sys.path[:] = roots + [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
    sys.meta_path.insert(0, _ProjectFirst(roots))
    if source.endswith(".py"):
        found: Any = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(path.stem, None))
        found.__file__ = str(path)
        sys.modules.setdefault(path.stem, found)
        # Cached bytecode misses an edit that keeps the file's size and second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(found))
    else:
        found = importlib.import_module(source)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _wanted(function: Callable[..., Any], offered: list[str]) -> list[str]:
    """Which of the offered arguments the function takes after its first."""
    signature = inspect.signature(function)
    rest = list(signature.parameters.values())
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in rest)
    names = [parameter.name for parameter in rest]
    wanted = [name for name in offered if name not in names[:1] and (takes_all or name in names)]
    try:
        signature.bind(None, **dict.fromkeys(wanted))
    except TypeError as error:
        raise TypeError(f"{error}. It gets one argument, and by name any of: {', '.join(offered)}") from None
    return wanted


@cache
def _loop() -> Any:
    """One loop for all calls, since clients that a module keeps are bound to it."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def _explain(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _jsonable(value: Any) -> Any:
    """Pydantic models and NumPy values, which model SDKs and metrics return."""
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"it returned a {type(value).__name__}, which is neither text nor JSON")


def _encode(**reply: Any) -> bytes:
    text = json.dumps(reply, ensure_ascii=False, allow_nan=False, default=_jsonable)
    return MARK + text.encode(errors="replace") + b"\n"


def _call(function: Callable[..., Any], first: Any, named: dict[str, Any]) -> bytes:
    began = time.perf_counter()
    try:
        value = function(first, **named)
        if isinstance(value, Awaitable):
            value = _loop().run_until_complete(value)
        return _encode(value=value, seconds=time.perf_counter() - began)
    except Exception as error:
        return _encode(failure=f"raised {_explain(error)}", seconds=time.perf_counter() - began)


def _serve(source: str, name: str, *offered: str) -> None:
    # The function may print and read as it likes: the real pipes are moved out of its way.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        del sys.argv[1:]
        try:
            function = _load(source, name)
            wanted = _wanted(function, list(offered))
        except Exception as error:
            replies.write(_encode(failure=_explain(error)))
            return
        replies.write(_encode())
        replies.flush()
        for first, named, cwd in map(json.loads, requests):
            os.chdir(cwd)
            replies.write(_call(function, first, {key: named[key] for key in wanted}))
            replies.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
