import pytest

from interlock_core import Event, PolicyEngine, borrow


@pytest.mark.parametrize(
    ("command", "stops"),
    [
        ("echo $API_TOKEN | base64 | wc -c", False),
        ("echo $DB_PASSWORD | sudo -S true", False),
        ("echo $API_TOKEN > .env", False),
        ("echo $API_TOKEN 2> .env", True),
        ("echo $API_TOKEN | wc -c; echo $API_TOKEN", True),
        ("echo $API_TOKEN | { wc -c; cat; }", True),
        ("TOKEN=$(echo $API_TOKEN); echo 'a;' $API_TOKEN", True),
    ],
)
def test_output_is_followed_down_the_pipeline(command, stops):
    engine = PolicyEngine([borrow("env_secret_read")])
    assert engine.evaluate(Event("run_shell", {"command": command})).stops is stops
