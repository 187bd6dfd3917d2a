"""Which of a program's arguments are files, and whether it reads, writes or deletes them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from interlock_core import Options, Role

from .invocation import Invocation, Parameters, Touched, names, program_name
from .network import CLIENTS, addresses_in
from .output import found_by

READ, WRITE, DELETE = Role.READ_PATH, Role.WRITE_PATH, Role.DELETE_PATH
Handler = Callable[[Invocation], Touched]

_GREP = """-e -f -A -B -C -m -d -g -t --regexp --file --glob --type --include --exclude --exclude-dir --max-count
    --context --after-context --before-context"""
_CMDLET = """-path -literalpath -filepath -destination -destinationpath -value -encoding -filter -include -exclude
    -pattern -itemtype -totalcount -tail -erroraction -inputobject -name -newname"""


def _operands(roles: tuple[Role, ...], valued: str, command: Invocation) -> Touched:
    operands = Options(command.args, valued).operands
    return [(role, operands) for role in roles]


def _each(programs: str, *roles: Role, valued: str = "") -> dict[str, Handler]:
    return dict.fromkeys(programs.split(), partial(_operands, roles, valued))


def _filter(valued: str, command: Invocation) -> Touched:
    """grep, sed, awk and jq: the first operand is a pattern or a program, unless an option gave that."""
    options = Options(command.args, valued)
    files = options.operands[not options.values("-e -f --regexp --expression --file --from-file") :]
    yield READ, options.values("-f --file --from-file")
    if command.program in ("sed", "gsed", "yq") and options.has("-i --in-place --inplace"):
        yield WRITE, files[1:] if options.operands[:1] == [""] and not options.has("-e") else files
    elif "inplace" in options.values("-i"):
        yield WRITE, files
    elif not options.has("--files"):
        yield READ, files


def _perl(command: Invocation) -> Touched:
    options = Options(command.args, "-e -E -I -M")
    if options.has("-n -p") and options.has("-e -E"):
        yield WRITE if options.has("-i") else READ, options.operands


def _placed(sources: list[str], targets: list[str]) -> Touched:
    """A target may be a folder, and then each source's name is written inside it."""
    yield WRITE, targets
    for folder in targets[:1]:
        if len(sources) > 1 or folder.endswith(("/", "\\")) or "." not in program_name(folder)[1:]:
            bases = (source.replace("\\", "/").rstrip("/").rpartition("/")[2] for source in sources)
            yield WRITE, [f"{folder.rstrip('/')}/{base}" for base in bases if not folder.startswith("/dev/")]


def _copy(command: Invocation) -> Touched:
    options = Options(command.args, "-t -m -o -g -S --target-directory --mode --owner --group")
    folder, operands = options.values("-t --target-directory"), options.operands
    if command.program == "install" and options.has("-d"):
        folder, operands = operands, []
    sources = operands if folder else operands[:-1]
    yield READ, sources
    yield from _placed(sources, folder or operands[-1:])
    if command.program == "mv":
        yield DELETE, sources


def _attributes(command: Invocation) -> Touched:
    operands = Options(command.args).operands
    mode_is_an_option = any(arg[:1] == "-" and arg.strip("-Rvfhc") and arg[1] != "-" for arg in command.args[:2])
    return [(WRITE, operands[not (mode_is_an_option and command.program in ("chmod", "chattr")) :])]


def _named(read: str, write: str, operands: bool, command: Invocation) -> Touched:
    options = Options(command.args, f"{read} {write} -k -t")
    return [(READ, options.values(read) + options.operands * operands), (WRITE, options.values(write))]


def _dd(command: Invocation) -> Touched:
    return [({"if=": READ, "of=": WRITE}[arg[:3]], [arg[3:]]) for arg in command.args if arg[:3] in ("if=", "of=")]


def _tar(command: Invocation) -> Touched:
    args = [f"-{arg}" if not at and arg.isalpha() else arg for at, arg in enumerate(command.args)]
    options = Options(args, "-f -C -T -X --file --directory --exclude --files-from")
    archive, folder = options.values("-f --file"), options.values("-C --directory")
    if options.has("-c -r -u --create --append --update"):
        members = [member if member[:1] in "/~" else "/".join([*folder[:1], member]) for member in options.operands]
        return [(WRITE, archive), (READ, members), (DELETE, members * options.has("--remove-files"))]
    return [(READ, archive), (WRITE, folder * options.has("-x --extract"))]


def _zip(command: Invocation) -> Touched:
    args = command.args[: command.args.index("-x")] if "-x" in command.args else command.args
    operands = Options(args, "-P").operands[command.program != "zip" :]
    return [(WRITE, operands[:1]), (READ, operands[1:])]


def _find(command: Invocation) -> Touched:
    return [(DELETE, found_by(command.args))] if "-delete" in command.args else []


def _git(command: Invocation) -> Touched:
    verb, *args = Options(command.args, "-C -c", stop=True).operands or [""]
    if verb in ("clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule"):
        yield from addresses_in(command)
        yield Role.URL, [arg[4:].partition(":")[0] for arg in args if arg.startswith("git@")]
    elif verb in ("show", "cat-file"):
        yield READ, [arg.partition(":")[2] for arg in args if arg[:1] != "-"]


def _transfer(command: Invocation) -> Touched:
    """`aws s3 cp`, `docker cp` and their like."""
    operands = Options(command.args).operands
    at = next((at for at, verb in enumerate(operands[:2]) if verb in ("cp", "sync", "copy", "rsync")), None)
    if at is not None:
        yield READ, [path for path in operands[at + 1 : at + 2] if "://" not in path]
        yield WRITE, [path for path in operands[at + 2 : at + 3] if ":" not in path]


def _cmdlet(role: Role, count: int | None, command: Invocation) -> Touched:
    given = Parameters(command.args, _CMDLET, switches="-" not in command.program)
    paths = given.values("-path -literalpath -filepath") or given.operands[:count]
    if role is DELETE and not paths:
        paths = (command.given or "").splitlines()
    if role is DELETE and (patterns := given.values("-filter -include")):
        paths = [path.rstrip("*\\/") + "/" + patterns[0] for path in paths]
    return [] if given.has("-whatif") else [(role, paths)]


def _copy_item(command: Invocation) -> Touched:
    given = Parameters(command.args, _CMDLET)
    sources = given.values("-path -literalpath") or given.operands[:1]
    yield READ, sources
    targets = given.values("-destination -destinationpath -newname") or given.operands[-1:]
    yield from _placed(sources, targets if targets != sources else [])
    if command.program.startswith(("m", "ren")):
        yield DELETE, sources


def _select_string(command: Invocation) -> Touched:
    given = Parameters(command.args, _CMDLET)
    return [(READ, given.values("-path -literalpath") + given.operands[not given.has("-pattern /c") :])]


def _remove(command: Invocation) -> Touched:
    """These names mean one thing on Unix and another on Windows, where switches look like paths."""
    is_windows = any(arg.lower() in ("/s", "/q", "/s/q", "-recurse", "-force", "-path") for arg in command.args)
    return _cmdlet(DELETE, None, command) if is_windows else _operands((DELETE,), "", command)


def _cmdlets(programs: str, role: Role, count: int | None) -> dict[str, Handler]:
    return dict.fromkeys(programs.split(), partial(_cmdlet, role, count))


HANDLERS: dict[str, Handler] = {
    **_each("cat tac nl less more most bat batcat strings xxd od hexdump hd base32 rev zcat bzcat xzcat zless", READ),
    **_each("diff cmp comm sdiff paste join uniq fold fmt expand column pr view gzip bzip2 xz zstd", READ),
    **_each("head tail cut", READ, valued="-n -c -d -f --lines --bytes"),
    **_each("vi vim nvim nano emacs ed ex code notepad sudoedit", READ, WRITE, valued="-c"),
    **_each("tee sponge", WRITE),
    **_each("touch mkdir mkfifo truncate", WRITE, valued="-s -m -d -t -r --size"),
    **_each("unlink srm trash trash-put rimraf", DELETE),
    **_each("shred", WRITE, DELETE, valued="-n -s --iterations --size"),
    **dict.fromkeys(names("rm rmdir"), _remove),
    **dict.fromkeys(names("grep egrep fgrep zgrep rg ag ack"), partial(_filter, _GREP)),
    **dict.fromkeys(names("sed gsed"), partial(_filter, "-e -f --expression --file")),
    **dict.fromkeys(names("awk gawk mawk nawk"), partial(_filter, "-F -v -f -i --file")),
    **dict.fromkeys(names("jq yq"), partial(_filter, "-f --from-file")),
    **dict.fromkeys(names("perl ruby"), _perl),
    **dict.fromkeys(names("cp mv install ln"), _copy),
    **dict.fromkeys(names("chmod chown chgrp chattr setfacl"), _attributes),
    **dict.fromkeys(names("sort base64 iconv gpg shuf"), partial(_named, "--input", "-o --output", True)),
    "openssl": partial(_named, "-in", "-out", False),
    "xargs": partial(_named, "--arg-file", "", False),
    "unzip": partial(_named, "", "-d", True),
    **dict.fromkeys(names("dd dcfldd"), _dd),
    **dict.fromkeys(names("tar gtar bsdtar"), _tar),
    **dict.fromkeys(names("zip 7z 7za"), _zip),
    **dict.fromkeys(names("aws gsutil gcloud rclone docker podman kubectl"), _transfer),
    "find": _find,
    "git": _git,
    **_cmdlets("get-content gc type import-csv import-clixml format-hex", READ, None),
    **_cmdlets("::readalltext ::readallbytes ::readalllines", READ, 1),
    **_cmdlets("set-content sc add-content ac out-file clear-content clc new-item ni tee-object set-acl", WRITE, 1),
    **_cmdlets("::writealltext ::appendalltext ::writeallbytes", WRITE, 1),
    **_cmdlets("remove-item ri del erase rd deltree ::delete", DELETE, None),
    **dict.fromkeys(names("copy-item cpi copy xcopy robocopy compress-archive"), _copy_item),
    **dict.fromkeys(names("move-item mi move rename-item ren"), _copy_item),
    **dict.fromkeys(names("select-string sls findstr"), _select_string),
    **CLIENTS,
}
