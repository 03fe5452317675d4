"""Runs code that calls servers, with short pauses between attempts and no database."""

import asyncio
from dataclasses import dataclass, field

from everdict.outbound import Http
from everdict.providers.client import ModelClient
from everdict.providers.spec import ModelSpec
from everdict.specs import parse
from everdict.spend.rates import PriceSpec

RATES = PriceSpec(input=1000, output=2000).rates()


def with_http(work, backoff=0.002):
    async def main():
        http = Http(backoff)
        try:
            return await work(http)
        finally:
            await http.close()

    return asyncio.run(main())


def client_for(server, http, api_key=None, rates=RATES, **fields):
    spec = parse(ModelSpec, {"id": "gpt", "model": "gpt-4o", "base_url": f"{server.url}/v1", **fields})
    return ModelClient(spec, api_key, rates, http)


@dataclass
class Given:
    """Supplies that hold one model, and the same values as secrets and as variables."""

    http: Http
    client: ModelClient | None = None
    values: dict = field(default_factory=dict)

    def secret(self, name):
        return self.values[name]

    env = secret

    def model(self, ref):
        return self.client
