"""OpenTelemetry's typed values, in the spelling of OTLP or of MLflow."""

from datetime import timedelta


def nanoseconds(moment, later=0):
    return round((moment + timedelta(seconds=later)).timestamp() * 1e6) * 1000


def pairs(attributes, suffix="Value"):
    return [{"key": key, "value": _typed(value, suffix)} for key, value in attributes.items()]


def _typed(value, suffix):
    match value:
        case dict():
            return {f"kvlist{suffix}": {"values": pairs(value, suffix)}}
        case list():
            return {f"array{suffix}": {"values": [_typed(item, suffix) for item in value]}}
        case int():
            return {f"int{suffix}": str(value)}
    return {f"string{suffix}": value}
