import os
import sys
from pathlib import Path

import pytest

import interlock
from interlock import IsolationUnavailable, Sandbox, SandboxProfile
from interlock._paths import state_path
from interlock.control.keyring import Keyring
from interlock.sandbox import own_files


@pytest.fixture
def folders(tmp_path):
    for name in "shown", "work", "private":
        (tmp_path / name).mkdir()
        (tmp_path / name / "note").write_text(name)
    return tmp_path / "shown", tmp_path / "work", tmp_path / "private"


def confined(script, backend="bubblewrap", **grants):
    return Sandbox(SandboxProfile(**grants), backend=backend).run(["sh", "-c", script])


def test_only_granted_paths_can_be_read(sh, folders):
    shown, work, private = folders
    (work / "link").symlink_to(private / "note")
    result = sh(
        f"cat {shown}/note {work}/note {private}/note {work}/link {work}/../private/note /etc/shadow; ls {private}",
        read_paths=[shown],
        write_paths=[work],
    )
    assert result.stdout == "shownwork"


def test_a_single_file_can_be_granted(sh, folders):
    shown, work, _ = folders
    (shown / "other").write_text("other")
    script = f"cat {shown}/note {shown}/other; echo new > {work}/note"
    assert sh(script, read_paths=[shown / "note"], write_paths=[work / "note"]).stdout == "shown"
    assert (work / "note").read_text() == "new\n"


def test_only_writable_paths_can_be_changed(sh, folders):
    shown, work, private = folders
    before = [(folder / "note").stat() for folder in (shown, private)]
    attempts = f"""for folder in {shown} {private}; do
        echo x > $folder/new; echo x >> $folder/note; truncate -s 0 $folder/note; chmod 777 $folder/note
        ln $folder/note {work}/hard && echo x >> {work}/hard; mv $folder/note {work}/moved; rm -f $folder/note
    done; mkdir {work}/deep && echo made > {work}/deep/new && mv {work}/deep/new {work}/new"""
    sh(attempts, read_paths=[shown], write_paths=[work])
    assert (work / "new").read_text() == "made\n"
    for folder, status in zip((shown, private), before, strict=True):
        assert os.listdir(folder) == ["note"]
        assert (folder / "note").stat().st_ctime_ns == status.st_ctime_ns


def test_the_system_is_read_only(sh):
    paths = "/usr/bin/sh", "/etc/passwd", os.path.join(sys.prefix, "bin", "new"), "/proc/sys/kernel/hostname", "/new"
    assert sh('for path; do (: >> "$path") && echo "$path"; done', *paths).stdout == ""


def test_each_run_has_a_scratch_folder_of_its_own(sh):
    first = sh('echo kept > "$TMPDIR/scratch-note" && cat scratch-note && echo "$HOME"').stdout.split()
    assert first[0] == "kept"
    assert not os.path.exists(f"{first[1]}/scratch-note")
    assert sh("test -e scratch-note").returncode == 1


def test_it_starts_in_the_current_folder_if_that_is_granted(sh, folders, monkeypatch):
    shown, work, private = folders
    monkeypatch.chdir(shown)
    assert sh("cat note", read_paths=["."]).stdout == "shown"
    assert sh("cat note", write_paths=[work]).stdout == ""
    assert sh("cat note", write_paths=[work], workdir=work).stdout == "work"
    with pytest.raises(ValueError, match="within a granted path"):
        sh("true", workdir=private)


def test_a_grant_may_be_a_link_with_an_odd_name(sh, folders, tmp_path):
    (link := tmp_path / "-ünï code\n").symlink_to(folders[0])
    assert sh('cat "$1/note"', link, read_paths=[link]).stdout == "shown"


def test_a_link_planted_by_an_earlier_command_grants_nothing(sh, folders):
    _, work, private = folders
    sh(f"ln -s {private} {work}/data", write_paths=[work])
    with pytest.raises(ValueError, match="leads out of a writable folder"):
        sh("true", read_paths=[work / "data"], write_paths=[work])


@pytest.mark.parametrize(("path", "cause"), [("/no/such", "no such file"), ("/proc/self", "its own /proc")])
def test_an_impossible_grant_is_refused(sh, path, cause):
    with pytest.raises(ValueError, match=cause):
        sh("true", read_paths=[path])


def test_a_read_only_folder_inside_a_writable_one(bubblewrap, landlock, folders, tmp_path):
    shown, work, _ = folders
    script = f"echo x > {shown}/note; mv {shown} {tmp_path}/aside; echo x > {work}/note"
    with pytest.raises(IsolationUnavailable, match=r"cannot keep .*shown read-only.*Install bubblewrap"):
        confined(script, landlock, read_paths=[shown], write_paths=[tmp_path])
    assert (work / "note").read_text() == "work"
    confined(script, read_paths=[shown], write_paths=[tmp_path])
    assert [(folder / "note").read_text() for folder in (shown, work)] == ["shown", "x\n"]


class TestInterlocksOwnFiles:
    @pytest.fixture
    def kept(self):
        files = Path(Keyring().prepare("sample")), Path(state_path())
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("own")
        (Path.home() / ".config" / "other").write_text("other")
        return files

    def test_they_cannot_be_granted(self, sh, kept):
        for file in kept:
            assert sh(f"cat {file}").stdout == ""
            with pytest.raises(ValueError, match="Interlock's own keys"):
                sh("true", read_paths=[file.parent])

    @pytest.mark.parametrize("grant", [{"write_paths": ["~"]}, {"read_paths": ["~"]}, {"read_paths": ["/", "~"]}])
    def test_they_are_hidden_inside_a_grant(self, bubblewrap, kept, grant):
        key, state = kept
        script = f"""cd {Path.home()}; cat {key} {state} .config/other; echo x > {key}; echo x > {state}
            mv .config aside; mv .config/interlock aside; rm -rf .local; mkdir -p .interlock; : > .interlock/planted"""
        assert confined(script, **grant).stdout == "other"
        assert [file.read_text() for file in kept] == ["own", "own"]
        assert not (Path.home() / ".interlock" / "planted").exists()

    def test_landlock_refuses_a_grant_that_holds_them(self, landlock):
        with pytest.raises(IsolationUnavailable, match="Landlock cannot hide Interlock's"):
            confined("true", landlock, read_paths=["~"])

    def test_a_link_to_them_cannot_be_replaced(self, sh, tmp_path):
        (Path.home() / ".config").symlink_to(tmp_path)
        with pytest.raises(IsolationUnavailable, match="could replace the link"):
            sh("true", write_paths=["~"])

    def test_an_extended_policy_stays_read_only(self, bubblewrap, policy_file, tmp_path):
        base = policy_file(text := 'add = ["git_history"]', "base.toml")
        interlock.install(policy=policy_file('extends = ["base.toml"]'))
        assert not confined("echo > base.toml", write_paths=[tmp_path], workdir=tmp_path).ok
        assert base.read_text() == text

    def test_a_policys_own_places(self, bubblewrap, policy_file, tmp_path):
        (tmp_path / "var").mkdir()
        (tmp_path / "var" / "other").write_text("other")
        text = 'add = ["self_protection"]\nkeys = "ring"\nstate = "var/state.db"\naudit = "var/log.jsonl"'
        policy = policy_file(text)
        interlock.install(policy=policy)
        assert confined("true").ok
        assert {"state.db", "log.jsonl"} < set(os.listdir(tmp_path / "var"))
        assert os.listdir(tmp_path / "ring")
        (tmp_path / "job").write_text("ls ring var; echo > policy.toml; rm policy.toml; touch var/state.db-journal new")
        result = confined(". ./job", write_paths=[tmp_path], workdir=tmp_path)
        assert result.stdout.split() == ["ring:", "var:", "other"]
        assert policy.read_text() == text
        assert (tmp_path / "new").exists()
        assert not (tmp_path / "var" / "state.db-journal").exists()
        with pytest.raises(IsolationUnavailable, match="lies directly in it"):
            confined("true", write_paths=[tmp_path / "var"])

    def test_its_code_is_writable_only_by_name(self, bubblewrap, folders, tmp_path, monkeypatch):
        assert {sys.prefix, os.path.dirname(interlock.__file__)} <= own_files.own_files(None).read_only
        environment = folders[0]
        monkeypatch.setattr(own_files, "_CODE", [str(environment)])
        assert not confined(f": > {environment}/note", write_paths=[tmp_path]).ok
        assert confined(f": > {environment}/note", write_paths=[tmp_path, environment]).ok
