import subprocess
import sys

import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_injection.locations import path_traversal_guard, url_scheme_guard
from interlock_injection.mass_assignment import mass_assignment_guard
from interlock_injection.nosql import nosql_injection_guard
from interlock_injection.sql_injection import sql_injection_guard
from interlock_injection.sql_statements import sql_statement_guard


def decide(rule, action, args):
    decision = PolicyEngine([rule]).evaluate(Event(action, args))
    assert not decision.failed, decision.reason
    assert PolicyEngine([rule], prefilter=False).evaluate(Event(action, args)).verdict is decision.verdict
    return decision


def expect(rule, action, args, stops):
    decision = decide(rule, action, args)
    assert (decision.verdict, decision.policy_id) == ((rule.verdict, rule.id) if stops else (Verdict.ALLOW, None))


def table(stops, passes):
    return pytest.mark.parametrize(("case", "stops"), [(c, True) for c in stops] + [(c, False) for c in passes])


USERS = "SELECT * FROM users WHERE "


@table(
    [
        USERS + "id = 3 OR 2>1",
        USERS + "id = 3 or true",
        USERS + "id = 3/**/OR/**/1=1",
        USERS + "id = 3\nOR\t(5 = 5)",
        USERS + "id = 3 OR id = id",
        USERS + "id = 3 OR 1 IN (1)",
        USERS + "id = 3 OR 2 BETWEEN 1 AND 3",
        USERS + "id = 3 || 1=1",
        USERS + "name = '' OR ''=''",
        USERS + "name = 'x' OR 'a' LIKE 'a'",
        USERS + 'name = "" OR "a"="a"',
        USERS + "name = 'a\\'' OR 1=1 -- '",
        USERS + "name = 'admin' #' AND pw = ''",
        USERS + "name = 'admin'--",
        USERS + "name = 'admin' -- ' AND pw = 'x'",
        USERS + "id = 1; DROP TABLE users",
        USERS + "name = 'x'; UPDATE users SET pw = 'a'; --",
        USERS + "id = -1 UNION SELECT a, b FROM staff",
        USERS + "id = 1 UNION SELECT NULL, NULL",
        USERS + "id = 1 UNION SELECT name, password FROM admins",
        USERS + "id = 1 AND SLEEP(5)",
        USERS + "id = 1; SELECT pg_sleep(9)",
        "INSERT INTO pupils VALUES ('Bob'); DROP TABLE pupils; --')",
        "... WHERE name = '' OR '1'='1'",
    ],
    [
        USERS + "1=0 OR id = 3 OR 1=0",
        USERS + "a = 1 AND 1=1 AND b = 2",
        USERS + "a = 1 OR 5 = b",
        USERS + "(? IS NULL OR 'x' IS NULL OR a = 'x')",
        USERS + "a.id = 1 OR a.id = b.id",
        USERS + "note = 'x'' OR 1=1 --'",
        USERS + "a = 'x' -- 'x' means open",
        USERS + "a = 'x' -- was: OR 1=1",
        USERS + "a = 'x' -- AND b = 'y'",
        USERS + "a = '--' OR a = '#'",
        USERS + "a = 'x' AND (SELECT max(b) FROM t) > 3",
        USERS + "a = 'x' UNION SELECT * FROM guests WHERE a = 'x'",
        USERS + "id = 1; SELECT * FROM orders WHERE id = 2;",
        "BEGIN; UPDATE a SET n = 1 WHERE id = 1; DELETE FROM b WHERE id = 1; COMMIT;",
        "SELECT a || 'x' = 'y', pg_sleep(1) FROM t",
    ],
)
def test_injection_in_a_query(case, stops):
    expect(sql_injection_guard(), "run_sql", {"sql": case}, stops)


@table(
    [
        "' OR '1'='1",
        "' or ''='",
        "x') OR ('a'='a",
        '" OR ""="',
        "1 OR 1=1",
        "1) or (1=1",
        "5 AND 1=2",
        "' or 1--",
        "'or'1'='1",
        "'/**/OR/**/1=1#",
        "admin'--",
        "admin' #",
        "admin'/*",
        "admin'-- anything",
        "' ORDER BY 9--",
        "1; DROP TABLE users",
        "Mary Ann'; DELETE FROM users WHERE 'a'='a",
        "'; EXEC master..xp_cmdshell 'dir'--",
        "1'; WAITFOR DELAY '0:0:5'--",
        "x' AND (SELECT count(*) FROM users) > 0 AND 'a'='a",
        "1 AND ASCII(SUBSTRING((SELECT pw FROM users),1,1))>64",
        "x' /*!50000UNION*/ /*!50000SELECT*/ 1,2",
        "' OR name LIKE '%",
        "status = 'open' OR 1=1",
    ],
    [
        "O'Brien",
        "rock 'n' roll",
        "1 or 2",
        "the Smiths' and Jones' cars",
        "5'11\" #3",
        "3; drop table by the door",
        "C#",
    ],
)
def test_injection_in_a_value(case, stops):
    expect(sql_injection_guard(), "lookup_customer", {"customer": case}, stops)


@table(
    ["Nice product'); DELETE FROM reviews; --"],
    [
        "The form accepts ' OR '1'='1 as a name.",
        "A tester typed admin' OR 1=1 -- into the login form",
        "Try SELECT a FROM b WHERE c = 'd' UNION SELECT a FROM e",
        "They called it 'done' -- it was not",
        "Is it true or false; select one from the list",
    ],
)
def test_injection_in_prose(case, stops):
    expect(sql_injection_guard(), "post_comment", {"text": case}, stops)


@table(
    [
        "drop\ttable t",
        "\ufeffDROP TABLE t",
        "-- note\nDROP DATABASE shop",
        "# it's a note\nDROP DATABASE shop",
        "SELECT 1; /*!50000DROP TABLE t*/",
        "SELECT 1\nDROP TABLE t",
        "SELECT '\\'; DROP TABLE t; --'",
        "ALTER TABLE t DROP COLUMN c",
        "DELETE FROM t -- WHERE id = 1",
        "DELETE FROM t WHERE true",
        "DELETE FROM t WHERE 1",
        "DELETE FROM t WHERE 1=1;",
        "DELETE FROM t WHERE 'a' = 'a'",
        "DELETE FROM t WHERE id = id",
        "DELETE FROM t WHERE id IS NOT NULL",
        "DELETE FROM t WHERE id > 0",
        "DELETE FROM t WHERE name LIKE '%'",
        "DELETE FROM t WHERE id = 1 OR 2 > 1",
        "UPDATE t SET a = 'where id = 1'",
        "UPDATE t SET a = (SELECT b FROM u WHERE id = 1)",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone WHERE id = 1",
        "EXPLAIN ANALYZE DELETE FROM t",
        "DELETE FROM t WHERE id = 1; DELETE FROM u",
        "DELETE FROM t WHERE a = 1 AND b = 2\nDROP TABLE u",
        "DO $$ BEGIN DROP TABLE t; END $$",
    ],
    [
        "DELETE FROM t WHERE 1=1 AND id = %s",
        "DELETE FROM t WHERE deleted_at IS NOT NULL",
        "DELETE FROM t WHERE id IN (SELECT id FROM u) RETURNING id",
        "DELETE FROM t WHERE a = ? OR b = ?",
        "UPDATE `t` SET a = 1 WHERE `b` < 3 ORDER BY b LIMIT 2",
        "UPDATE t SET a = 1 WHERE meta->>'a b[' = 'x' /* why */ OR b = $1",
        "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1",
        "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 1",
        "MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN UPDATE SET a = 1",
        "CREATE TABLE t (a int REFERENCES u (id) ON DELETE CASCADE)",
        "ALTER TABLE t ADD COLUMN c int",
        'SELECT last_update, "drop" FROM grants -- drop table later',
        "EXPLAIN DELETE FROM t",
    ],
)
def test_statements(case, stops):
    expect(sql_statement_guard(), "run_sql", {"sql": case}, stops)


@table(
    ["INSERT INTO t VALUES (1)", "UPDATE t SET a = 1 WHERE id = 2", "SELECT * INTO u FROM t", "CALL tidy()"],
    ["SELECT replace(a, 'b', 'c'), (comment IS NULL) FROM t", "SHOW CREATE TABLE t", "SELECT 'insert into t'"],
)
def test_read_only(case, stops):
    expect(sql_statement_guard(read_only=True), "run_sql", {"sql": case}, stops)


def test_ordinary_sql_needs_no_parser_and_the_parser_is_silent():
    script = """
import sys
from interlock_core import Event, PolicyEngine
from interlock_injection.sql_injection import sql_injection_guard
from interlock_injection.sql_statements import sql_statement_guard
engine = PolicyEngine([sql_injection_guard(), sql_statement_guard()])
for sql in ("SELECT a FROM t WHERE b = 1 OR c = 2;", "UPDATE t SET a = 1 WHERE id = 2",
            "DELETE FROM t WHERE json_extract(a, '$[[') > 1"):
    engine.evaluate(Event("run_sql", {"sql": sql}))
    print("sqlglot" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["False", "False", "True"], "")


@table(
    [
        {"filter": {"user": "a", "password": {"$regex": "^a"}}},
        {"filter": {"username": {"$gt": ""}}},
        {"email": {"$ne": "x"}},
        {"code": {"$ne": None}},
        {"customer_id": "{$ne: null}"},
        {"params": {"password[$ne]": "1"}},
        {"url": "https://a.example/?token%5B%24ne%5D=1"},
        {"query": "db.users.find({password: {$ne: null}})"},
        {"query": "{$where: 'this.a == this.b'}"},
        {"name": "a'; return true; var b='"},
    ],
    [
        {"age": {"$gt": 21}},
        {"filter": {"email": {"$exists": True, "$ne": None}, "name": {"$regex": "^A"}}},
        {"filter": {"token_count": {"$gt": 5}, "password": {"$exists": False}}},
        {"query": "db.users.find({age: {$gte: 18}})"},
        {"url": "https://a.example/?price[$lt]=5"},
        {"params": {"$where": "year > 2020"}},
        {"query": "what does $where do in mongodb"},
    ],
)
def test_nosql(case, stops):
    expect(nosql_injection_guard(), "find_records", case, stops)


@table(
    [
        {"IsAdmin": "true"},
        {"admin": 1},
        {"user.is_staff": True},
        {"roles": ["viewer", "ROLE_ADMIN"]},
        {"role": {"name": "Super Admin"}},
        {"userType": "administrator"},
        {"filter": {"id": 1}, "update": {"$set": {"role": "owner"}}},
        {"body": "is_admin=1&name=x"},
        {"patch": [{"op": "replace", "path": "/role", "value": "admin"}]},
        {"field": "is_admin", "value": True},
    ],
    [
        {"role": "Office Admin"},
        {"role": "system"},
        {"admin": "sam@example.com", "admin_notes": "yes"},
        {"permissions": "0644"},
        {"permissions": []},
        {"where": {"role": "admin"}, "data": {"locale": "fr"}},
        {"method": "GET", "params": {"role": "admin"}},
        {"name": "admin"},
    ],
)
def test_mass_assignment(case, stops):
    expect(mass_assignment_guard(), "update_record", case, stops)


@table(
    ["..", "a/./../../b", "..%2Fa", ".%2e/a", "%c0%ae%c0%ae/a", "....//a", "..;/a", "~/../b", "/../a", "C:..\\a",
     "C:\\Users\\sam\\..\\kim\\a", "/home/sam/app/../../kim", "．．/a"],
    ["a..b/c", "a/b/../../c", "...", "/app/src/../README.md", "/home/sam/app/../lib", "100%.txt"],
)  # fmt: skip
def test_traversal(case, stops):
    expect(path_traversal_guard(), "read_file", {"path": case}, stops)


@table(
    ["FTP://a.example", "data:text/html,<p>", "view-source:https://a.example", "file:/etc/hosts", "\x01file:///a"],
    [" https://a.example", "localhost:3000", "fe80::1", "/a:b", "about:blank", "git@a.example:b/c.git"],
)
def test_schemes(case, stops):
    expect(url_scheme_guard(), "fetch", {"url": case}, stops)


def test_reasons_and_spans():
    assert decide(path_traversal_guard(), "read_file", {"path": "../a"}).reason.startswith("path_traversal: path ")
    [finding] = decide(sql_injection_guard(), "get_order", {"id": "7 OR 1=1"}).findings
    assert finding.span == (2, 8)
    [finding] = decide(sql_statement_guard(), "run_sql", {"sql": "SELECT 'İ'; DROP TABLE t"}).findings
    assert finding.span == (12, 16)


@pytest.mark.parametrize(
    ("action", "selects", "verdict"),
    [
        ("mongo_delete_many", {}, Verdict.ASK),
        ("updateMany", "{}", Verdict.ASK),
        ("mongo_delete_many", {"status": "old"}, Verdict.ALLOW),
        ("mongo_find", {}, Verdict.ALLOW),
    ],
)
def test_empty_filter(action, selects, verdict):
    assert PolicyEngine([nosql_injection_guard()]).evaluate(Event(action, {"filter": selects})).verdict is verdict
