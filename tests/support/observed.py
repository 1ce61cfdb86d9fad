"""What an operator's tools see of a server: its metrics, its log and its spans."""

import json

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

METRICS_TOKEN = "metrics-token-0123456789abcdef0123456789"


class Scrape:
    def __init__(self, server, path="/metrics"):
        reply = server.http.get(path, headers={"Authorization": f"Bearer {METRICS_TOKEN}"})
        assert reply.status_code == 200, reply.text
        self.text = reply.text
        self.samples = [
            each for family in text_string_to_metric_families(reply.text) for each in family.samples
        ]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(each.value for each in self.series(name) if labels.items() <= each.labels.items())

    def series(self, name):
        return [each for each in self.samples if each.name in (name, f"sidecar_{name}")]


def log_lines(process):
    """Every whole line is JSON, but for those that the command prints for a person."""
    lines = process.output.split("\n")[:-1]
    return [json.loads(line) for line in lines if not line.startswith("Sidecar Oracle is listening on")]


def spans_at(collector):
    """Of a `Receiver` that stands in for an OTLP collector."""
    return [
        {"name": span.name, "trace": span.trace_id.hex(), "id": span.span_id.hex()}
        | {"parent": span.parent_span_id.hex(), "failed": span.status.code == span.status.STATUS_CODE_ERROR}
        | {
            each.key: each.value.string_value or each.value.int_value
            for each in (*source.resource.attributes, *span.attributes)
        }
        for request in list(collector.requests)
        for source in ExportTraceServiceRequest.FromString(request.body).resource_spans
        for scope in source.scope_spans
        for span in scope.spans
    ]
