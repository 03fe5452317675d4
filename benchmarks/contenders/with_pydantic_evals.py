"""pydantic-evals at its best: the aiohttp transport, and one limiter for the agent and the judges.

The agent calls the model through the OpenAI SDK, which is cheaper than a pydantic-ai agent. With `--plain` it
is a bare aiohttp call, and no model client is even imported unless there are judges.
"""

import asyncio
import json
import sys
from functools import cache

import aiohttp
from pydantic_ai import ConcurrencyLimiter
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected, LLMJudge


@cache
def sdk(url):
    from openai import AsyncOpenAI, DefaultAioHttpClient

    return AsyncOpenAI(base_url=f"{url}/v1", api_key="none", http_client=DefaultAioHttpClient())


def judge_model(url, limiter):
    from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return ConcurrencyLimitedModel(
        OpenAIChatModel("gpt-4o", provider=OpenAIProvider(openai_client=sdk(url))), limiter
    )


async def main(url, cases, trials, judges, concurrency):
    limiter = ConcurrencyLimiter(concurrency)
    model = judge_model(url, limiter) if judges else None
    dataset = Dataset(
        name="benchmark",
        cases=[Case(inputs=f"Task {number}", expected_output="ok") for number in range(cases)],
        evaluators=[EqualsExpected(), *(LLMJudge(rubric=f"Rule {n}.", model=model) for n in range(judges))],
    )
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def answer(task):
            await limiter.acquire("agent")
            body = {"model": "gpt-4o", "messages": [{"role": "user", "content": task}]}
            try:
                if "--plain" not in sys.argv:
                    return (await sdk(url).chat.completions.create(**body)).choices[0].message.content
                async with session.post(f"{url}/v1/chat/completions", json=body) as reply:
                    return (await reply.json())["choices"][0]["message"]["content"]
            finally:
                limiter.release()

        report = await dataset.evaluate(answer, max_concurrency=concurrency, repeat=trials, progress=False)
    assert len(report.cases) == cases * trials
    assert all(result.value for case in report.cases for result in case.assertions.values())


asyncio.run(main(*json.loads(sys.argv[1])))
