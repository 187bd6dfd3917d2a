import pytest

from interlock.testing import assert_decides
from interlock_core import shell
from interlock_supply_chain.popular import POPULAR
from interlock_supply_chain.sources import package_source_guard, typosquat_guard

INSTALL = {"python": "pip install", "node": "npm install", "rust": "cargo add", "ruby": "gem install"}


@pytest.mark.parametrize("ecosystem", POPULAR)
def test_the_real_packages_pass(ecosystem):
    assert_decides(typosquat_guard(), shell(f"{INSTALL[ecosystem]} {' '.join(POPULAR[ecosystem].split())}"), "allow")


@pytest.mark.parametrize("name", ["request", "requestss", "requezts", "rqeuests"])
def test_each_kind_of_slip_names_the_real_package(name):
    assert_decides(typosquat_guard(), shell(f"uv add {name}"), "ask", reason="'requests'")


@pytest.mark.parametrize(("host", "verdict"), [("pkg.corp.example", "allow"), ("corp.example.evil.example", "ask")])
def test_trusted_hosts(host, verdict):
    assert_decides(package_source_guard(["corp.example"]), shell(f"pip install -i https://{host}/simple x"), verdict)
