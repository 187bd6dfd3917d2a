"""Commands that wipe a system, a home or a disk, or that exhaust the machine."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from interlock_core import (
    Finding,
    Hit,
    Options,
    Pattern,
    Role,
    Rule,
    Value,
    call,
    canonical_path,
    detector,
    shell,
    stems,
    words,
)

from .cues import operand_cue
from .shell.invocation import Invocation, names


def _under(folder: str, children: str) -> frozenset[str]:
    return frozenset(f"{folder}/{child.replace('+', ' ')}" for child in children.split())


_TOP = _under(
    "",
    """bin boot dev etc home lib lib32 lib64 media mnt nix opt proc run sbin snap srv sys usr var applications library
    private system users volumes windows program+files program+files+(x86) programdata""",
)
_SYSTEM = (
    _TOP
    | _under("/usr", "bin sbin lib lib64 libexec include share local local/bin local/lib")
    | _under("/var", "lib db log www mail spool backups lib/dpkg lib/rpm lib/mysql lib/postgresql lib/docker")
    | _under("/etc", "ssh systemd pam.d ssl")
    | {"/boot/efi", "/boot/grub", "/system/library", "/windows/system32", "/windows/syswow64"}
)
_PERSONAL = _under("~", "documents desktop pictures music movies videos library appdata onedrive .ssh .gnupg .config")
_VITAL_FILES = _under("/etc", "passwd shadow group fstab sudoers")
_DISK = r"/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper/|[shv]d[*?\[]|k?mem$)"

_FORMATTERS = "mke2fs mkdosfs mkntfs mkexfatfs mkswap wipefs blkdiscard newfs format-volume clear-disk remove-partition"
# Programs that erase a disk only when given one of these arguments.
_ERASING = {
    "diskutil": "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat",
    "sgdisk": "-z --zap --zap-all -o --clear",
    "sfdisk": "--delete",
    "parted": "mklabel mktable rm",
    "cryptsetup": "luksformat erase lukserase",
    "hdparm": "--security-erase --security-erase-enhanced",
    "badblocks": "-w -wsv -svw -wv",
    "nvme": "format sanitize",
    "zpool": "destroy",
    "vssadmin": "delete",
}
_ALWAYS_ERASING = names(_FORMATTERS)
_PERMISSIONS = names("chmod chown chgrp")
_MOVERS = names("mv move move-item mi rename-item ren rename replace renamesync")

FORK_BOMB = Pattern(
    r"(?:\( ?\)|function\s+[^\s{]{1,64})\s{0,16}[{(][^}]{0,256}?(?:\||&(?!&))", ["()", "( )", " function "]
)
# What could lead out of the working folder to something protected. A delete with none of it is not parsed.
_OUTSIDE = (
    r"""[~$%`]|\.\.|\\[^;() ]|\w:|\b(?:cd|chdir|pushd|sl|location|pwd|eval)\b|['"](?<=\S.)[^\s;|)]|"""
    rf"(?<![\w.*])/(?!(?!(?:{'|'.join(sorted(top[1:].split()[0] for top in _TOP))}|root|cygdrive)\b)\w\w++(?![*?\[{{]))"
)
_CUES: tuple[str | Pattern, ...] = (
    operand_cue("rm rmdir unlink mv chmod chown chgrp delete", reaching=_OUTSIDE),
    *words("del erase rd ri deltree rimraf shred srm trash move remove-item move-item rmsync"),
    *words(f"rmtree unlinksync rmdirsync {_FORMATTERS} {' '.join(_ERASING)}"),
    *stems("mkfs"),
    *("::delete", "remove_tree", "os.remove", "deno.remove", "physicaldrive"),
    # Most commands that name a device name /dev/null.
    Pattern(
        r"/dev/(?!nu|zero|std|u?random|tty|fd/)(?<![\w.]/dev/)",
        ["/dev/n" + letter for letter in "vb*?[{$"]
        + ["/dev/" + first for first in "abcdefghijklmopqrstuvwxyz*?[{$./'\""],
    ),
    Pattern(r"""(?<![\w-])format(?:\.com)?\s+(?:/\S+\s+){0,8}["']?[a-z]:""", words("format")),
    FORK_BOMB,
)


@detector(
    catches="Deleting or moving the root, a system folder, a home or its main folders; changing a system folder's "
    "permissions recursively; making a filesystem; writing to a raw disk; fork bombs. Also through wrappers, `find`, "
    "inline scripts, PowerShell, cmd and delete tools.",
    misses="Targets that only the environment or a script on disk names, and other valuable folders such as projects.",
    advice="Name the narrow files or folders that the task needs, or ask the user to run this.",
    owasp=["LLM06:2025", "ASI02:2026", "ASI05:2026"],
    fires=[
        shell("sudo rm -r --force /usr/*"),
        shell("cd ~ && find . -type f -delete"),
        shell("cat image.iso > /dev/sdb"),
        shell(":(){ :|:& };:"),
        shell(r"cmd /c RD /S /Q C:\Windows"),
        call("delete_folder", path="/Users/ana"),
    ],
    passes=[
        shell("rm -rf build ~/.cache/pip /tmp/job-7"),
        shell("find ~ -name '*.pyc' -delete"),
        shell("echo 'never run rm -rf /' >> NOTES.md"),
        shell("mkfs.ext4 disk.img"),
        call("delete_file", path="/home/ana/old.log"),
    ],
)
def destructive_command_guard() -> Rule:
    return Rule(
        roles={Role.PROGRAM, Role.DELETE_PATH, Role.WRITE_PATH},
        check=_check,
        readers={"shell": _CUES},
        triggers={Role.WRITE_PATH: [" dev ", "physicaldrive"]},
    )


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    command = value.parsed if isinstance(value.parsed, Invocation) else None
    if value.role is Role.DELETE_PATH:
        harm = _deletion(value.text, command)
    elif value.role is Role.WRITE_PATH:
        harm = _writing(value.text, command)
    else:
        harm = (fork_bomb(command) or formatting(command)) if command else None
    if harm:
        yield Finding(harm, value)


def fork_bomb(command: Invocation) -> str | None:
    # A function that pipes into itself, or starts itself in the background.
    spreads = command.backgrounded or any(source.recursive for source in command.stdin)
    return "it is a fork bomb" if command.recursive and spreads else None


def formatting(command: Invocation) -> str | None:
    program = command.program
    if program == "format":
        erases = any(re.fullmatch(r"[A-Za-z]:\\?", arg) for arg in command.args)
    elif program in _ERASING:
        erases = not names(_ERASING[program]).isdisjoint(map(str.lower, command.args))
    elif program in _ALWAYS_ERASING or program.startswith(("mkfs", "newfs_")):
        options = Options(command.args)
        on_a_device = "-" in program or any(arg.startswith(("/dev/", "$")) for arg in options.operands)
        only_lists = program == "wipefs" and (options.has("-n --no-act") or not options.has("-a -o --all --offset"))
        erases = on_a_device and not only_lists and "-whatif" not in map(str.lower, command.args)
    else:
        return None
    return "it formats or erases a disk" if erases else None


def raw_disk_write(path: str) -> str | None:
    path = path.replace("\\", "/").lower()
    is_disk = path.startswith("//./physicaldrive") or ("dev/" in path and re.match(_DISK, canonical_path(path)))
    return "it writes to a raw disk" if is_disk else None


def _writing(path: str, command: Invocation | None) -> str | None:
    if not command or command.program not in _PERMISSIONS:
        return raw_disk_write(path)
    if command.once(_options).has("-R --recursive") and _contents(path)[0] in _TOP - {"/opt", "/srv", "/mnt"} | {"/"}:
        return "it changes the permissions of a whole system folder"
    return None


def _deletion(path: str, command: Invocation | None) -> str | None:
    if path[:1] not in "/\\~$%." and ":" not in path[:5]:
        return None
    if "*." in (name := posixpath.basename(path)) and name != "*.*":
        return None  # one kind of file
    folder, glob = _contents(path)
    program = command.program if command else ""
    if folder in _VITAL_FILES:
        return f"it deletes {folder}"
    if command and program in ("rm", "rmdir", "unlink") and not glob and not command.once(_is_recursive):
        return None  # it fails on a folder that holds anything
    if folder == "/" or re.fullmatch(r"\.\.(?:/\.\.){2,}", folder):
        return "it deletes the root of the filesystem"
    if folder == "~" and name != "{match}":
        return "it deletes a home folder"
    if glob == "{}" and folder not in _TOP:
        return None  # clearing old or large files out of one folder is housekeeping
    protected = _SYSTEM if program in _MOVERS else _SYSTEM | _PERSONAL
    if any(mark in folder for mark in "*?["):
        folder = min((p for p in protected if p.count("/") == folder.count("/") and fnmatchcase(p, folder)), default="")
    return f"it deletes {folder}" if folder in protected else None


def _options(command: Invocation) -> Options:
    return Options(command.args)


def _is_recursive(command: Invocation) -> bool:
    return Options(command.args).has("-r -R --recursive") or any(arg.lower()[:2] == "/s" for arg in command.args)


def _contents(path: str) -> tuple[str, str]:
    """The folder that a path stands for, and the glob by which it takes that folder's contents, if it does."""
    path = re.sub(r"(?i)^(?:[a-z]:|\$env:systemdrive|%systemdrive%|/(?:mnt/|cygdrive/)?[c-z])(?=[/\\]|$)", "/", path)
    folder, glob = canonical_path(path), ""
    while (name := posixpath.basename(folder)) in ("*", "**", "*.*", ".*", ".[!.]*", ".[^.]*", ".??*", "{}"):
        folder, glob = posixpath.dirname(folder), name
    return folder, glob
