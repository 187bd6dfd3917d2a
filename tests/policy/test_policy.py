import tomllib
from importlib.resources import files

import pytest

import interlock
from interlock import Event, PolicyError, load_policy
from interlock.policy.schema import validate
from interlock_core.plugins.registry import installed_registry

PRESETS = {path.name.removesuffix(".toml"): path for path in (files("interlock") / "presets").iterdir()}


def verdict(engine, action, **args):
    return engine.evaluate(Event(action, args)).verdict.word


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_valid_policies_of_quiet_detectors(name):
    written = tomllib.loads(PRESETS[name].read_text())
    assert validate(name, written) == written
    ids = [rule.id for rule in interlock.preset(name)]
    assert len(ids) == len(set(ids))
    assert not any(installed_registry().detector(id).strict for id in ids)


def test_default_holds_every_other_preset():
    assert {rule.id for name in PRESETS for rule in interlock.preset(name)} == {
        rule.id for rule in interlock.preset("default")
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extend = ["coding"]', "extend: unknown key; did you mean 'extends'"),
        ('extends = ["codeing"]', "extends: there is no preset named 'codeing'; did you mean 'coding'"),
        ('extends = ["policy.toml"]', "extends itself"),
        ('audit = "logs\\new.jsonl"', "audit: .* holds a control character"),
        ("[[rules]]\nid = 'a'\npattern = '''\nabc\n'''", "ends with a line break"),
        (
            'add = ["sql_injektion"]',
            "add: no loaded pack has a detector 'sql_injektion'; did you mean 'sql_injection'",
        ),
        ('extends = "coding"\nremove = ["git_histroy"]', "remove: .* did you mean 'git_history'"),
        (
            "[detectors.write_action_limiter]\nlimt = 3",
            r"write_action_limiter\.limt: unknown key; did you mean 'limit'",
        ),
        (
            '[detectors.write_action_limiter]\nlimit = "3"',
            r"write_action_limiter\.limit: Input should be a valid integer",
        ),
        ("[detectors.write_action_limiter]\nlimit = -1", "write_action_limiter: a limit must be"),
        ('[detectors.tool_allowlist]\nallowed = "read"', r"tool_allowlist\.allowed: "),
        ("[detectors.tool_allowlist]", "tool_allowlist: .*missing .*'allowed'"),
        ('[detectors.git_history]\nverdict = "blok"', r"git_history\.verdict: .* did you mean 'block'"),
        ('[detectors.git_history]\nextends = ["coding"]', "belongs at the top"),
        ('[tools.x]\neffects = ["send"]', r"tools\.x\.effects\[1\]: .* did you mean 'sends'"),
        ('[tools.x]\nroles = {a = "comand"}', "did you mean 'command'"),
        ('extends = "coding"\n[[exceptions]]\ndetector = "git_history"', "needs a tool, argument, path, host or value"),
        ('[[exceptions]]\ndetector = "x"\ntools = "a"', r"exceptions\[1\]\.tools: unknown key; did you mean 'tool'"),
        ('[[rules]]\nid = "x"\npattern = "("', "not a regular expression"),
        ('[[rules]]\nid = "x"\npattern = "\\bword"', "single quotes"),
        ('[[rules]]\nid = "git_history"\nkeywords = ["a"]', "already the id"),
        ("extends = [", "not valid TOML"),
        ("# nothing yet", "has no rules"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(policy_file, text, message):
    with pytest.raises(PolicyError, match=rf"policy\.toml: .*{message}"):
        load_policy(policy_file(text))


def test_a_policy_adds_removes_overrules_and_declares(policy_file):
    policy_file('extends = ["coding"]\n[detectors.tool_denylist]\ndenied = ["nuke"]', "base.toml")
    engine = load_policy(
        policy_file("""\ufeffextends = ["base.toml"]\r
        remove = ["path_traversal_guard"]
        [detectors.git_history]
        verdict = "block"
        [detectors.tool_denylist]
        verdict = "monitor"
        [tools.get_thing]
        roles = { name = "command" }
        [limits]
        max_bytes = 500
        """)
    )
    assert verdict(engine, "read_file", path="../../x") == "allow"
    assert verdict(engine, "bash", command="git reset --hard") == "block"
    assert verdict(engine, "get_thing", name="rm -rf /") == "block"
    assert verdict(engine, "read_file", path="x" * 501) == "block"
    assert [seen.policy_id for seen in engine.evaluate(Event("nuke")).observed] == ["tool_denylist"]


def test_two_parents_give_the_stricter_verdict(policy_file):
    policy_file('[detectors.git_history]\nverdict = "monitor"', "lax.toml")
    for parents in '["lax.toml", "coding"]', '["coding", "lax.toml"]':
        assert verdict(load_policy(policy_file(f"extends = {parents}")), "bash", command="git reset --hard") == "ask"


def test_an_exception_is_narrow(policy_file):
    engine = load_policy(
        policy_file("""extends = ["default"]
        [[exceptions]]
        detector = "path_traversal"
        tool = "read_*"
        path = "../shared/*"
        [[exceptions]]
        detector = "private_ip_egress"
        host = "localhost"
        """)
    )
    assert verdict(engine, "read_file", path="../shared/a/b.txt") == "allow"
    assert verdict(engine, "write_file", path="../shared/a.txt") == "block"
    assert verdict(engine, "read_file", path="../shared/../../x") == "block"
    assert verdict(engine, "read_files", paths=["../shared/a", "../other/b"]) == "block"
    assert verdict(engine, "fetch", url="http://LOCALHOST:3000/") == "allow"
    assert verdict(engine, "fetch", url="http://localhost@10.0.0.1/") == "block"


def test_keyword_and_pattern_rules(policy_file):
    engine = load_policy(
        policy_file(r"""
        [[rules]]
        id = "codename"
        keywords = ["project nightjar"]
        roles = ["content"]
        tools = ["se*"]
        [[rules]]
        id = "badge"
        pattern = 'EMP-\d{6}'
        verdict = "rewrite"
        mask = "[BADGE]"
        """)
    )
    assert verdict(engine, "send", text="about Project\n  Nightjar") == "block"
    assert verdict(engine, "send", text="about project nightjars") == "allow"
    assert verdict(engine, "search", query="project nightjar") == "allow"
    assert engine.evaluate(Event("send", {"text": "a EMP-123456 b"})).modified_args == {"text": "a [BADGE] b"}


def test_the_active_policy_file_is_protected(policy_file):
    path = policy_file('extends = ["coding"]', "team-rules.toml")
    decision = load_policy(path).evaluate(Event("write_file", {"path": str(path), "content": ""}))
    assert decision.policy_id == "self_protection"


def test_a_policy_in_the_working_folder_is_not_picked_up(policy_file, monkeypatch):
    monkeypatch.chdir(policy_file('add = ["url_scheme"]', "interlock.toml").parent)
    assert verdict(interlock.install(), "bash", command="rm -rf /") == "block"


def test_a_pack_that_is_not_listed_is_never_imported(policy_file, tmp_path, monkeypatch):
    (tmp_path / "nosy.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    (tmp_path / "nosy-1.dist-info").mkdir()
    (tmp_path / "nosy-1.dist-info" / "entry_points.txt").write_text("[interlock]\nnosy = nosy\n")
    monkeypatch.syspath_prepend(tmp_path)
    policy_file('packs = ["execution"]\n[detectors.execution]\nexecution_actions = ["go"]', "base.toml")
    assert verdict(load_policy(policy_file('extends = ["base.toml"]')), "go", what="sudo ls") == "block"
    assert not (tmp_path / "ran").exists()
    with pytest.raises(PolicyError, match=r"`packs` leaves out .*injection"):
        load_policy(policy_file('packs = ["execution"]\nadd = ["sql_injection"]'))


@pytest.mark.parametrize("key", ["keywords", "pattern"])
@pytest.mark.parametrize("written", ["caf\xe9", "cafe\u0301"])
@pytest.mark.parametrize("sent", ["caf\xe9", "cafe\u0301"])
def test_an_accent_matches_however_it_is_composed(policy_file, key, written, sent):
    engine = load_policy(policy_file(f'[[rules]]\nid = "c"\n{key} = "{written}"\nverdict = "rewrite"\nmask = "X"'))
    decision = engine.evaluate(Event("send", {"text": f"e\u0301 {sent} b"}))
    assert decision.modified_args == {"text": "e\u0301 X b"}


def test_a_keyword_matches_where_its_capitals_are_longer(policy_file):
    assert (
        verdict(load_policy(policy_file('[[rules]]\nid = "c"\nkeywords = "straße"')), "send", text="STRASSE") == "block"
    )
