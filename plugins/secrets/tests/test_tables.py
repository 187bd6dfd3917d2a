import json

import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_secrets.redactors import secret_redactor

SECRET, MASK = "q7Rw2Zk9" * 2, "[REDACTED SECRET]"
TABLES = [
    "user,password\nana,{0}\nbo,{0}",
    "\ufeffPassword,user\r\n{0},ana\r\n{0},bo\r\n",
    'id,"full name","db_password",api_key\n1,"Lee, A ""B""","{0}",{0}\n2,,,{0}\n',
    "Export:\nuser\ttoken\tage\nana\t{0}\t3\n",
    "user;password\nana;{0}\n",
    "| User | API key |\n|---|---|\n| ana b | {0} |\n\nThe end.",
    " id | password \n----+----------\n  1 | {0} \n(1 row)\n",
    "+----+----------+\n| id | password |\n+----+----------+\n|  1 | {0} |\n+----+----------+\n",
]
ORDINARY = [
    f"user,password_hash\nana,{SECRET}\n",
    f"id,next_page_token\n1,{SECRET}\n",
    f"user,password\n{SECRET},required\n",
    f"    user, password\n    host, {SECRET}\n",
    f"user,password\n\nbuild,{SECRET}\n",
    "| Setting | Token |\n|---|---|\n| CI | ${GITHUB_TOKEN} |\n",
]


@pytest.fixture(scope="module", params=[True, False], ids=["prefilter", "no-prefilter"])
def check(request):
    engine = PolicyEngine([secret_redactor()], prefilter=request.param)
    return lambda text: engine.evaluate(Event("read", phase="result", result=text))


@pytest.mark.parametrize("form", [str, lambda text: json.dumps({"rows": text})], ids=["plain", "in JSON"])
@pytest.mark.parametrize("table", TABLES)
def test_masks_only_the_secret_columns(check, table, form):
    assert check(form(table.format(SECRET))).modified_result == form(table.format(MASK))


@pytest.mark.parametrize("text", ORDINARY)
def test_leaves_other_tables_alone(check, text):
    assert check(text).verdict is Verdict.ALLOW
