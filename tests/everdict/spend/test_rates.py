from datetime import UTC, datetime, timedelta

import genai_prices
import msgspec
import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given, settings
from hypothesis import strategies as st

from everdict.providers.prices import rates_for
from everdict.providers.spec import ModelSpec
from everdict.spend.models import KnownRates
from everdict.spend.rates import PriceSpec, Rates, from_listing, look_up
from everdict.spend.usage import Usage

LOOPBACK = "http://127.0.0.1:9000/v1"
NOON = datetime(2026, 12, 1, 12, tzinfo=UTC)
PRICES = [model.get_prices(NOON) for provider in get_snapshot().providers for model in provider.models]
TIERED = [price for price in PRICES if any(hasattr(rate, "tiers") for rate in vars(price).values())]

counts = st.integers(0, 300_000) | st.sampled_from([0, 128_000, 200_000, 200_001, 272_000])


def assert_same_cost(price, fresh, output, read, brief, hour):
    usage = Usage(fresh + read + brief + hour, output, read, brief + hour, hour)
    expected = price.calc_price(genai_prices.Usage(**msgspec.structs.asdict(usage)))["total_price"]
    rates = from_listing(price, "")
    assert (rates.cost(usage) if rates else 0) == pytest.approx(float(expected), rel=1e-9)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(PRICES) | st.sampled_from(TIERED), counts, counts, counts, counts, counts)
def test_cost_agrees_with_the_price_library(price, fresh, output, read, brief, hour):
    assert_same_cost(price, fresh, output, read, brief, hour)


def test_every_listed_model_costs_what_the_library_says():
    for price in PRICES:
        assert_same_cost(price, 250_000, 700, 1100, 130, 17)


def test_only_uncached_tokens_cost_the_full_price():
    rates = look_up("openai", "gpt-4o", LOOPBACK, NOON)
    assert rates.cost(Usage(17_903, 100, 17_817)) == pytest.approx(
        (86 * 2.5 + 17_817 * 1.25 + 100 * 10) / 1e6
    )
    assert rates.source.startswith(f"genai-prices {genai_prices.__version__}")


@pytest.mark.parametrize(("provider", "url"), [("anthropic", None), ("openai", LOOPBACK)])
def test_claude_is_priced_directly_and_behind_a_gateway(provider, url):
    rates = look_up(provider, "claude-sonnet-4-20250514", url, NOON)
    assert rates.cost(Usage(4740, 255, cache_write_tokens=4735)) == pytest.approx(0.02159625)


def test_a_known_address_decides_whose_prices_apply():
    assert " openrouter/" in look_up("openai", "openai/gpt-4o", "https://openrouter.ai/api/v1", NOON).source


@pytest.mark.parametrize("model", ["my-own-model", "mistral-7b", "whisper-1"])
def test_a_model_without_a_token_price_is_unpriced_rather_than_free(model):
    assert look_up("openai", model, LOOPBACK, NOON) is None


def test_an_override_prices_cached_tokens_as_input_unless_it_says_otherwise():
    usage = Usage(1_000_000, 1_000_000, cache_read_tokens=500_000)
    assert PriceSpec(input=2, output=8).rates().cost(usage) == 10
    assert PriceSpec(input=2, output=8, cache_read=0).rates().cost(usage) == 9


def test_rates_survive_being_stored():
    rates = from_listing(TIERED[0], "list")
    assert msgspec.json.decode(msgspec.json.encode(rates), type=Rates) == rates


@pytest.mark.parametrize(
    ("model", "url", "when"),
    [("o3", None, "2025-06-01T00:00Z"), ("deepseek-chat", "https://api.deepseek.com", "2025-06-01T12:00Z")],
)
def test_rates_last_until_the_listed_price_changes(model, url, when):
    rates = look_up("openai", model, url, datetime.fromisoformat(when))
    assert look_up("openai", model, url, rates.until - timedelta(seconds=1)).tiers == rates.tiers
    assert look_up("openai", model, url, rates.until).tiers != rates.tiers


def test_stored_rates_are_used_until_they_expire(db):
    spec = ModelSpec(id="gpt", model="gpt-4o")
    listed = rates_for(spec)
    for until, source in ((None, "stored"), ("2020-01-01T00:00:00Z", listed.source)):
        KnownRates.objects.update(rates=msgspec.to_builtins(listed) | {"source": "stored", "until": until})
        assert rates_for(spec).source == source


def test_an_address_of_this_machine_shares_the_vendors_stored_rates_and_a_sellers_does_not(db):
    rates_for(ModelSpec(id="gpt", model="gpt-4o"))
    KnownRates.objects.update(rates=None)
    assert rates_for(ModelSpec(id="gpt", model="gpt-4o", base_url=LOOPBACK)) is None
    assert (
        "azure/"
        in rates_for(ModelSpec(id="gpt", model="gpt-4o", base_url="https://a.openai.azure.com")).source
    )
