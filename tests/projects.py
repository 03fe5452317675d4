"""Small project files for tests."""

import json


def cases(count):
    return [{"id": f"c{number}", "task": f"t{number}", "expected": f"t{number}"} for number in range(count)]


def project(url, count=3, judges=0, schedule=None, **scorecard):
    """An HTTP agent at `url` that passes by echoing its task, and judges on a priced model there."""
    names = [f"judge{number}" for number in range(judges)]
    return {
        "models": [
            {"id": "gpt", "model": "gpt-4o", "base_url": f"{url}/v1", "price": {"input": 2, "output": 10}}
        ],
        "datasets": [{"id": "suite", "cases": cases(count), "graders": [{"id": "exact"}]}],
        "harnesses": [{"id": "agent", "kind": "http", "url": f"{url}/run"}],
        "judges": [{"id": name, "model": "gpt", "rubric": f"The rubric of {name}."} for name in names],
        "schedules": [
            {
                "name": "nightly",
                "cron": "0 3 * * *",
                "scorecard": {"dataset": "suite", "harness": "agent", "judges": names, **scorecard},
                **(schedule or {}),
            }
        ],
    }


def write(folder, content, name="everdict.json"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / name


def agreeable(request):
    """A `Mock` script: the agent echoes, and judges pass everything."""
    return (
        request.text if request.path == "/run" else json.dumps({"reason": "Fine.", "pass": True, "score": 1})
    )
