import json
import subprocess
import sys
from pathlib import Path

import pytest

import interlock

pytest.importorskip("opentelemetry.sdk", reason="the OpenTelemetry SDK is not installed")


def test_the_example_records_a_decision_without_its_arguments():
    example = Path(__file__).parents[2] / "examples" / "telemetry.py"
    shown = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    (event,) = json.loads(shown)["events"]
    assert event["attributes"] == {
        "interlock.phase": "call",
        "interlock.verdict": "block",
        "interlock.detector": "private_ip_egress",
        "interlock.monitor": False,
        "gen_ai.tool.name": "fetch",
    }
    assert "10.0.0.5" not in shown


def test_metrics_count_even_quiet_calls_until_stopped():
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader

    from interlock.integrations.opentelemetry import instrument

    stop = instrument(MeterProvider([reader := InMemoryMetricReader()]))
    interlock.install(preset="coding")
    interlock.enforce_tool_call("bash", {"command": "ls"})
    interlock.enforce_tool_call("bash", {"command": "rm -rf /"}, enforcement="monitor")
    stop()
    interlock.enforce_tool_call("bash", {"command": "ls"})
    found = {
        each.name: each.data.data_points
        for each in reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    }
    counts = {
        (p.attributes["interlock.verdict"], p.attributes["interlock.monitor"]): p.value
        for p in found["interlock.decisions"]
    }
    assert counts == {("allow", False): 2, ("block", True): 1}
    assert found["interlock.duration"][0].count == 2


def test_a_warning_is_counted_under_its_own_verdict(word_rule):
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader

    from interlock.integrations.opentelemetry import instrument

    instrument(MeterProvider([reader := InMemoryMetricReader()]))
    interlock.install([word_rule("fishy", verdict=interlock.Verdict.WARN)])
    interlock.enforce_tool_result("fetch", "fishy")
    metrics = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    (point,) = next(each for each in metrics if each.name == "interlock.decisions").data.data_points
    assert (point.attributes["interlock.verdict"], point.attributes["interlock.detector"]) == ("warn", "word")
