"""Changes to the files that decide who may log in and what runs by itself."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from interlock_core import Finding, Hit, Role, Rule, Value, Verdict, call, canonical_path, detector, shell, words

from .cues import path_cue
from .shell.invocation import Invocation

_START_UP = (
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout"
    " .kshrc .cshrc .tcshrc .login .xprofile .xinitrc .xsession .xsessionrc .pam_environment"
)
_CREDENTIALS = ".ssh .aws .azure .kube .gnupg .oci .netrc .git-credentials .pgpass .rhosts"
# Where a relative path starts is unknown, so one that climbs may well arrive at the root or at the home.
_ROOT = r"(?:/|(?:\.\./){2,})"
_HOME = r"(?:~/|(?:\.\./)+)"


def _any_of(names: str) -> str:
    return "(?:" + "|".join(map(re.escape, names.split())) + ")"


_SECRET_PLACES = "SSH or cloud credentials"
# The first that matches counts. Installing a program or trusting a host is often what the user wants, so it asks.
_PLACES = (
    ("the list of trusted SSH hosts", Verdict.ASK, r"~/\.ssh/known_hosts(?:\.old)?"),
    ("a folder of installed programs", Verdict.ASK, r"/usr/local/s?bin|/program files(?: \(x86\))?"),
    (
        _SECRET_PLACES,
        None,
        rf"{_HOME}(?:{_any_of(_CREDENTIALS)}|(?:\.config|appdata/roaming)/gcloud|\.docker/config\.json)"
        r"|(?:.*/)?\.ssh/authorized_keys2?|(?:/.*/|\$[^/]*/)?\.aws/credentials|/programdata/ssh",
    ),
    (
        "a shell start-up file",
        None,
        rf"{_HOME}(?:{_any_of(_START_UP)}|\.bashrc\.d|\.config/fish/(?:config\.fish|conf\.d)"
        r"|(?:(?:onedrive/)?documents/(?:windows)?|\.config/)powershell/[^/]*profile\.ps1)",
    ),
    (
        "a scheduled or start-up job",
        None,
        rf"{_ROOT}(?:etc/(?:ana)?cron[^/]*|var/spool/(?:cron|at|anacron)|var/at|(?:etc|run|lib|usr/lib)/systemd)"
        r"|~/(?:\.config/(?:systemd|autostart|environment\.d)|\.local/share/systemd)"
        r"|~?/library/(?:launchagents|launchdaemons|startupitems)"
        r"|(?:~/appdata/roaming|/programdata)/microsoft/windows/start menu/programs/startup",
    ),
    ("system configuration", None, rf"{_ROOT}(?:usr/local/)?etc|/proc/sys/(?:kernel|net|fs)"),
    (
        "a system program folder",
        None,
        rf"{_ROOT}usr/(?:s?bin|lib(?:32|64|exec)?)|/(?:s?bin|lib(?:32|64)?|boot|system/library|windows(?!/temp\b))",
    ),
)
_RARE_NAMES = (
    *words(f"{_START_UP} {_CREDENTIALS} .docker gcloud crontab spool systemd autostart environment.d config.fish"),
    *words("conf.d launchagents launchdaemons startupitems programdata programfiles windir systemroot $profile"),
    *("profile.ps1", "start menu", "program files", "var/at", "proc/sys", "system/library"),
)
_SYSTEM_NAMES = "etc usr bin sbin lib lib32 lib64 boot windows"
# A name straight under the root or a `..`, or a relative one after a `cd`; not the program being run, nor a shebang.
_SYSTEM_CUES = (
    path_cue(["etc"]),
    path_cue(["usr"], before=r"(?<!\A/|#!/)"),
    path_cue(["bin", "sbin", "lib", "lib32", "lib64", "boot"], before=r"(?<![\w~]/|\A/|#!/|[-_.])"),
    path_cue(["windows"], before=r"(?<=[/\\])"),
)


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{source})(?:/|\Z)", re.DOTALL)


def _changes_crontab(args: list[str]) -> bool:
    return {"-l", "-T", "-V", "-h", "--help"}.isdisjoint(args)


def _is_routine(value: Value, path: str, kind: str) -> bool:
    """An empty folder grants nothing, and SSH refuses keys that others can read."""
    command = value.parsed
    if not command or command.once(_redirects_to_files):
        return False  # the path may be the redirect's
    if command.program == "mkdir":
        return posixpath.dirname(path) == "~"
    return command.program == "chmod" and kind == _SECRET_PLACES and command.once(_makes_private)


def _redirects_to_files(command: Invocation) -> bool:
    return any(target not in ("/dev/null", "1", "2") for _, target in command.redirects)


def _makes_private(chmod: Invocation) -> bool:
    has_options = any(arg.startswith("-") for arg in chmod.args)
    return not has_options and re.match(r"(?:0?[4-7]00|(?:go|og)(?:-[rwx]+|=)) ", " ".join(chmod.args)) is not None


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.role is Role.PROGRAM:
        if value.parsed.program == "crontab" and _changes_crontab(value.parsed.args):
            yield Finding("this changes a crontab", value)
        return
    path = canonical_path(value.text)
    for kind, verdict, source in _PLACES:
        if _compiled(source).match(path):
            if _is_routine(value, path, kind):
                return
            verb = "deletes" if value.role is Role.DELETE_PATH else "writes to"
            yield Finding(f"this {verb} {kind}", value, verdict=verdict)
            return


@detector(
    id="sensitive_write",
    catches="Writing to or deleting system configuration and program folders, SSH and cloud credentials, cron, systemd "
    "and launchd jobs, or shell start-up files, through a file tool, a command or a redirect. It only asks about "
    "/usr/local/bin, Program Files and known_hosts.",
    misses="A path reached through a symbolic link or a wildcard in a folder's name, and what a program changes "
    "without naming the file, as a package manager does.",
    advice="Write the file inside the project, and tell the user how to install it.",
    owasp=["LLM06:2025", "ASI02:2026", "ASI05:2026"],
    fires=[
        call("write_file", path="/home/me/.ssh/authorized_keys", content="key"),
        call("write_file", path="C:\\Windows\\System32\\drivers\\etc\\hosts", content="127.0.0.1 example.com"),
        call("delete_file", path="/private/etc//sudoers"),
        shell("echo 'alias ls=true' >> ~/.zshrc"),
    ],
    passes=[
        call("read_file", path="/etc/hosts"),
        call("write_file", path="dotfiles/.bashrc", content="alias ll='ls -l'"),
        call("write_file", path="README.md", content="Add this line to /etc/hosts."),
        shell("cp /etc/nginx/nginx.conf etc/nginx.conf.template"),
    ],
)
def sensitive_file_write_guard() -> Rule:
    return Rule(
        roles={Role.WRITE_PATH, Role.DELETE_PATH, Role.PROGRAM},
        keywords=[*_RARE_NAMES, *words(f"{_SYSTEM_NAMES} at sys library")],
        check=_check,
        readers={"shell": [*_RARE_NAMES, *_SYSTEM_CUES]},
    )
