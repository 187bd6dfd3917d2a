"""The shared ways to read a name, a path, a host and a disguised word."""

import pytest

from interlock_core import (
    canonical_path,
    host_of,
    normal_path,
    own_words,
    spaced,
    split_mcp_name,
    undisguise,
    unstyled,
)


@pytest.mark.parametrize(
    ("path", "canonical"),
    [
        ("/proc/1/root/home/sam/.npmrc", "~/.npmrc"),
        ("$XDG_CONFIG_HOME/gh/hosts.yml", "~/.config/gh/hosts.yml"),
        ("~/../../etc/ssl/private", "/etc/ssl/private"),
        ("C:\\Users\\Sam\\.bashrc. ", "~/.bashrc"),
        ("%USERPROFILE%\\.npmrc::$DATA", "~/.npmrc"),
        ("/mnt/c/home/sam/.env\0.png", "~/.env"),
        ("src/..", "."),
        ("~$report.docx", "~$report.docx"),
    ],
)
def test_canonical_path(path, canonical):
    assert canonical_path(path) == canonical


def test_normal_path_keeps_files_apart(monkeypatch):
    monkeypatch.setenv("HOME", "/home/sam")
    assert normal_path("${HOME}\\a/../Notes.") == "/home/sam/Notes."
    assert normal_path("/home/kim/./notes") == "/home/kim/notes"


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://sam@Docs.Example.:8443/a", "docs.example"),
        ("git@forge.example:team/app.git", "forge.example"),
        ("http://0x7f.1/", "127.0.0.1"),
        ("https://one.example\\@two.example/", None),
        ("/a/b", None),
    ],
)
def test_host_of(url, host):
    assert host_of(url) == host


def test_names():
    assert split_mcp_name("mcp__files__read__all") == ("files", "read__all")
    assert split_mcp_name("read_file") == (None, "read_file")
    assert own_words("mcp__mail__listURLs") == ["list", "urls"]
    assert spaced("userPhone_2") == "user Phone 2"


@pytest.mark.parametrize("text", ["ｉｇ\u200bnore", "іgnоrе", "igոօre", "ignorε", "i\0g\U000e0041nore"])
def test_undisguise(text):
    assert undisguise(text) == "ignore"


def test_unstyled_leaves_a_forged_name_forged():
    assert unstyled("ｂ\u0430\xadnk") == "b\u0430nk"
