import pytest

from interlock.testing import assert_decides
from interlock_cloud.access import privileged_container_guard
from interlock_cloud.exposure import open_firewall_guard
from interlock_core import call, shell

INGRESS = "aws ec2 authorize-security-group-ingress --group-id sg-1 --protocol tcp --cidr 0.0.0.0/0"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (f"{INGRESS} --port 80", "allow"),
        (f"{INGRESS} --port 8080", "ask"),
        (f"{INGRESS} --port 80-9000", "ask"),
        (f"{INGRESS} --port 22 --dry-run", "allow"),
        (f"sudo sh -c 'AWS_PROFILE=prod {INGRESS} --port=3389'", "ask"),
        ("gcloud compute firewall-rules create web --allow tcp:80,tcp:443", "allow"),
    ],
)
def test_firewall_ports(command, verdict):
    assert_decides(open_firewall_guard(), shell(command), verdict)


def test_a_manifest_is_located():
    manifest = call("write_file", path="pod.yaml", content="spec:\n  hostPID: true\n")
    assert_decides(privileged_container_guard(), manifest, "ask", argument="content", matched="hostPID: true")
