"""pydantic-evals at its best.

The agent is a plain aiohttp call, several times cheaper than a pydantic-ai agent. Judges use the aiohttp
transport, share one limiter with the agent, and are not even imported when there are none.
"""

import asyncio
import json
import sys

import aiohttp
from pydantic_ai import ConcurrencyLimiter
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected, LLMJudge


def judge_model(url, limiter):
    from openai import AsyncOpenAI, DefaultAioHttpClient
    from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(base_url=f"{url}/v1", api_key="none", http_client=DefaultAioHttpClient())
    return ConcurrencyLimitedModel(
        OpenAIChatModel("gpt-4o", provider=OpenAIProvider(openai_client=client)), limiter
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
                async with session.post(f"{url}/v1/chat/completions", json=body) as reply:
                    return (await reply.json())["choices"][0]["message"]["content"]
            finally:
                limiter.release()

        report = await dataset.evaluate(answer, max_concurrency=concurrency, repeat=trials, progress=False)
    assert len(report.cases) == cases * trials
    assert all(result.value for case in report.cases for result in case.assertions.values())


asyncio.run(main(*json.loads(sys.argv[1])))
