"""Print the span that a blocked call leaves behind."""

from contextlib import suppress

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

import interlock
from interlock.integrations.opentelemetry import instrument

interlock.install(preset="default")
instrument()

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
with provider.get_tracer("example").start_as_current_span("agent turn"), suppress(interlock.Blocked):
    interlock.enforce_tool_call("fetch", {"url": "http://10.0.0.5/admin"})
