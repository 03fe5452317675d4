"""A span, and what its attributes mean under the OpenInference, OpenTelemetry GenAI and MLflow names."""

from typing import Any

from msgspec import Struct

from evaluation.traces.spans.messages import Turn, conversation, decoded, unflattened
from everdict.spend.usage import Usage

KIND = ("openinference.span.kind", "gen_ai.operation.name", "mlflow.spanType")
MODEL = ("llm.model_name", "gen_ai.response.model", "gen_ai.request.model", "mlflow.llm.model")
INPUT = (
    "mlflow.spanInputs",
    "input.value",
    "gen_ai.input.messages",
    "gen_ai.tool.call.arguments",
    "gen_ai.prompt",
)
OUTPUT = (
    "mlflow.spanOutputs",
    "output.value",
    "gen_ai.output.messages",
    "gen_ai.tool.call.result",
    "gen_ai.completion",
)
USD = ("llm.cost.total", "mlflow.llm.cost.total_cost")
TOKENS = (
    (
        "llm.token_count.prompt",
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "mlflow.chat.tokenUsage.input_tokens",
    ),
    (
        "llm.token_count.completion",
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "mlflow.chat.tokenUsage.output_tokens",
    ),
    (
        "llm.token_count.prompt_details.cache_read",
        "gen_ai.usage.cache_read.input_tokens",
        "mlflow.chat.tokenUsage.cache_read_input_tokens",
    ),
    (
        "llm.token_count.prompt_details.cache_write",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "mlflow.chat.tokenUsage.cache_creation_input_tokens",
    ),
)
FAILED = "The span ended with an error."

_ROLES = {
    **dict.fromkeys(
        ("llm", "chat", "chat_model", "generation", "generate_content", "text_completion"), "model"
    ),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("embedding", "embeddings"), "embedding"),
}


class Span(Struct, frozen=True):
    """Times are seconds since the epoch. `error` is empty unless the span failed."""

    id: str
    parent: str
    name: str
    start: float
    end: float | None
    error: str
    attributes: dict[str, Any]

    def first(self, names: tuple[str, ...]) -> Any:
        for name in names:
            if (value := self.attributes.get(name)) is not None:
                return value
        return None

    def role(self) -> str:
        """One of model, tool and embedding, or else step."""
        kind = str(self.first(KIND) or "unknown").lower()
        return _ROLES.get(kind, "model" if kind == "unknown" and self.first(MODEL) else "step")

    def tool(self) -> str:
        return str(self.first(("tool.name", "gen_ai.tool.name")) or self.name)

    def input(self) -> Any:
        """None if it was not recorded, as with `output`."""
        return self._content(INPUT, ("llm.input_messages.", "gen_ai.prompt."))

    def output(self) -> Any:
        return self._content(OUTPUT, ("llm.output_messages.", "gen_ai.completion.", "retrieval.documents."))

    def instructions(self) -> list[Turn]:
        given = self.attributes.get("gen_ai.system_instructions")
        return conversation([{"role": "system", "content": decoded(given)}]) if given else []

    def usage(self) -> Usage:
        given, produced, read, written = (int(_amount(self.first(names)) or 0) for names in TOKENS)
        # Some instruments copy Anthropic's input count, which leaves cached tokens out.
        return Usage(given if given >= read + written else given + read + written, produced, read, written)

    def usd(self) -> float | None:
        return _amount(self.first(USD))

    def tag(self, name: str) -> str:
        """An attribute, an entry of the metadata, or a label such as `name:value`."""
        value = self.first((name, f"metadata.{name}"))
        if value is None and isinstance(metadata := decoded(self.attributes.get("metadata")), dict):
            value = metadata.get(name)
        if value is None and isinstance(labels := decoded(self.attributes.get("tag.tags")), list):
            marks = (f"{name}:", f"{name}=")
            value = next((it[len(name) + 1 :] for it in map(str, labels) if it.startswith(marks)), None)
        return "" if value is None else str(value).strip()

    def _content(self, names: tuple[str, ...], prefixes: tuple[str, ...]) -> Any:
        whole = self.first(names)
        if whole is not None and self.role() != "model":
            return whole
        listed = unflattened(self.attributes, prefixes)
        # SDKs keep 128 attributes by default, so a long conversation may be whole only as one value.
        return listed if len(listed) > len(conversation(whole)) else whole


def _amount(value: Any) -> float | None:
    try:
        return float(value) if value is not None and 0 <= float(value) <= 1e9 else None
    except (TypeError, ValueError, OverflowError):
        return None
