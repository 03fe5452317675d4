"""Inspect AI at its best: no display, no realtime log, and an agent that is a plain aiohttp call."""

import json
import sys

import aiohttp
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match, model_graded_qa
from inspect_ai.solver import solver

url, cases, trials, judges, concurrency = json.loads(sys.argv[1])
sessions = []


@solver
def agent():
    async def solve(state, generate):
        if not sessions:
            sessions.append(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        body = {"model": "gpt-4o", "messages": [{"role": "user", "content": state.input_text}]}
        async with sessions[0].post(f"{url}/v1/chat/completions", json=body) as reply:
            text = (await reply.json())["choices"][0]["message"]["content"]
        state.output = ModelOutput.from_content("gpt-4o", text)
        return state

    return solve


task = inspect_ai.Task(
    dataset=[Sample(input=f"Task {number}", target="ok") for number in range(cases)],
    solver=agent(),
    scorer=[match(), *(model_graded_qa() for _ in range(judges))],
    epochs=trials,
)
(log,) = inspect_ai.eval(
    task,
    model="openai-api/mock/gpt-4o",
    model_base_url=f"{url}/v1",
    model_args={"api_key": "none"},
    max_connections=concurrency,
    display="none",
    log_realtime=False,
)
assert (log.status, log.results.completed_samples) == ("success", cases * trials)
