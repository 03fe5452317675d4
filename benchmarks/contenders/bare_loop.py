"""The floor: the same calls with aiohttp alone, storing nothing."""

import asyncio
import json
import sys

import aiohttp


async def main(url, cases, trials, judges, concurrency):
    slots = asyncio.Semaphore(concurrency)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def chat(text):
            body = {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]}
            async with slots, session.post(f"{url}/v1/chat/completions", json=body) as reply:
                return (await reply.json())["choices"][0]["message"]["content"]

        async def trial(number):
            output = await chat(f"Task {number}")
            verdicts = await asyncio.gather(*(chat(f"Apply rubric {n} to: {output}") for n in range(judges)))
            return output == "ok" and all(json.loads(verdict)["pass"] for verdict in verdicts)

        assert all(await asyncio.gather(*(trial(number) for number in range(cases * trials))))


asyncio.run(main(*json.loads(sys.argv[1])))
