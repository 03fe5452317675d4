"""A file as the OpenTelemetry Collector writes it, with GenAI attributes and the root on a later line."""

import json

from tests.servers.platforms.protobuf import nanoseconds, pairs
from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT


class OtlpFile:
    def __init__(self, path):
        self.path = path
        path.touch()

    def source(self, **fields):
        return {"id": "prod", "kind": "otlp", "path": str(self.path), **fields}

    def add(self, *traces):
        found = [(trace, spans(trace)) for trace in traces]
        below = [span for _, (_, *rest) in found for span in rest]
        roots = [root for trace, (root, *_) in found if trace.finished]
        with self.path.open("a") as file:
            file.writelines(json.dumps(export(batch)) + "\n" for batch in (below, roots))


def export(spans, service=SCOPE):
    resource = {"attributes": pairs({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def spans(trace):
    def span(name, operation, parent, start, attributes):
        return {
            "traceId": trace.id,
            "spanId": f"{trace.id}-{name}",
            "parentSpanId": parent,
            "name": name,
            "startTimeUnixNano": str(nanoseconds(trace.started, start)),
            "endTimeUnixNano": str(nanoseconds(trace.started, LATENCY)),
            "attributes": pairs({"gen_ai.operation.name": operation, **attributes}),
        }

    def said(role, text):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    chat = {
        "gen_ai.input.messages": said("user", trace.task),
        "gen_ai.output.messages": said("assistant", trace.output),
        "gen_ai.usage.input_tokens": TOKENS_IN,
        "gen_ai.usage.output_tokens": TOKENS_OUT,
    }
    tool = {"gen_ai.tool.call.arguments": '{"order": 7}', "gen_ai.tool.call.result": "packed"}
    instructions = {"gen_ai.system_instructions": [{"type": "text", "content": "Be brief."}]}
    root = span("root", "invoke_agent", "", 0, chat | trace.tags)
    root["status"] = {"code": 2, "message": trace.error} if trace.error else {}
    return [
        root,
        span("find_order", "execute_tool", root["spanId"], 0, tool),
        span("chat", "chat", root["spanId"], 1, chat | instructions),
    ]
