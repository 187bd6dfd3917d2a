"""Network and database clients: where they connect, the files they send and save, and the SQL they are given."""

from __future__ import annotations

import re
from collections.abc import Callable

from interlock_core import Options, Role

from .invocation import Invocation, Parameters, Touched, names

READ, WRITE, URL = Role.READ_PATH, Role.WRITE_PATH, Role.URL
SSH_OPTIONS = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
SOCKETS = names("nc ncat netcat nc.traditional nc.openbsd telnet socat cryptcat")
SOCKET_FILES = ("/dev/tcp/", "/dev/udp/")
_WEB_CMDLETS = names("invoke-webrequest iwr invoke-restmethod irm start-bitstransfer")
_WEB_METHODS = names("::downloadstring ::downloaddata ::downloadfile ::openread")
_HTTP_CLIENTS = names("http https xh curlie fetch lynx w3m links aria2c axel lwp-request")

_CURL_DATA = "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header --url-query"
_CURL = f"""{_CURL_DATA} -o -T -K -A -b -c -C -D -e -E -m -r -u -U -w -x -X -y -Y -z -Q --output --output-dir --url
    --upload-file --config --data-raw --form-string --user-agent --cookie --cookie-jar --dump-header --referer --cert
    --key --cacert --max-time --connect-timeout --retry --retry-delay --retry-max-time --range --user --write-out
    --proxy --request --resolve --connect-to --proto --limit-rate --max-redirs --unix-socket --interface --noproxy
    --oauth2-bearer --aws-sigv4 --max-filesize --netrc-file --proxy-user --continue-at"""
_WGET = """-O -o -a -P -i -e -t -T -U -w -l -A -R -D -Q -X -I --output-document --directory-prefix --input-file --header
    --post-file --body-file --post-data --body-data --method --user --password --user-agent --tries --timeout"""
_COPIERS = {
    "scp": "-c -F -i -J -l -o -P -S",
    "rsync": "-e -f --rsh --exclude --include --filter --exclude-from --files-from --port --chmod --chown --bwlimit",
}
_ATTACHED = re.compile(r"(?:[^=@]*=[@<]|[\w-]*@)([^;]+)").match
_REMOTE = re.compile(r"(?:[^@/:]+@)?(\[[^\]]+\]|[^@/:\\]{2,}):").match
_IS_URL = re.compile(r"[a-zA-Z][\w+.-]{1,30}://").match
_SOCAT_HOST = re.compile(r"(?:tcp|udp|ssl|openssl)[46]?(?:-connect)?:([^,]+)", re.IGNORECASE).match
_SQL_OPTIONS = {
    "psql": "-c --command",
    **dict.fromkeys(names("mysql mariadb cockroach cqlsh"), "-e --execute"),
    **dict.fromkeys(names("sqlcmd clickhouse clickhouse-client snowsql"), "-q -Q --query"),
    **dict.fromkeys(names("sqlite3 sqlite duckdb sqlplus"), "-c -cmd"),
}


def addresses_in(command: Invocation) -> Touched:
    """For clients that are only known to take URLs."""
    return [(URL, [arg for arg in command.args if _IS_URL(arg)])]


def _saved_as(url: str, folders: list[str]) -> str:
    return "/".join([*folders[:1], re.split("[?#]", url)[0].rpartition("/")[2] or "index.html"])


def _curl(command: Invocation) -> Touched:
    if any(arg.lower() in ("-outfile", "-uri") for arg in command.args):  # Windows PowerShell's aliases
        yield from _web_cmdlet(command)
    elif command.program == "curl":
        options = Options(command.args, _CURL)
        urls = options.operands + options.values("--url")
        yield URL, urls + options.values("-x --proxy")
        yield READ, [url[7:] for url in urls if url.lower().startswith("file://")]
        yield READ, [file[1] for data in options.values(_CURL_DATA) if (file := _ATTACHED(data))]
        yield READ, options.values("-T -K --upload-file --config")
        yield WRITE, options.values("-o -c -D --output --cookie-jar --dump-header")
        if options.has("-O --remote-name --remote-name-all"):
            yield WRITE, [_saved_as(url, options.values("--output-dir")) for url in urls]
    else:
        options = Options(command.args, _WGET)
        yield URL, options.operands
        yield READ, options.values("-i --input-file --post-file --body-file")
        folder = options.values("-P --directory-prefix")
        yield WRITE, options.values("-O --output-document") or [_saved_as(url, folder) for url in options.operands]


def _web_cmdlet(command: Invocation) -> Touched:
    given = Parameters(command.args, "-uri -outfile -infile -method -body -headers -contenttype -source -destination")
    yield URL, given.values("-uri -source") or given.operands[:1]
    yield READ, given.values("-infile")
    yield WRITE, given.values("-outfile -destination -o")


def _url_then_file(command: Invocation) -> Touched:
    operands = Parameters(command.args).operands
    if (at := next((at for at, operand in enumerate(operands) if _IS_URL(operand)), None)) is not None:
        yield URL, operands[at : at + 1]
        yield WRITE, operands[at + 1 : at + 2]


def _http_client(command: Invocation) -> Touched:
    options = Options(command.args, "-o -a --output --out --auth")
    yield URL, [operand for operand in options.operands if not operand.isupper()][:1]
    yield READ, [file[1] for item in options.operands[1:] if (file := _ATTACHED(item))]
    yield WRITE, options.values("-o --output --out")


def _copy(command: Invocation) -> Touched:
    options = Options(command.args, _COPIERS[command.program])
    operands = options.operands
    for at, operand in enumerate(operands):
        if _IS_URL(operand):
            yield URL, [operand]
            continue
        if remote := _REMOTE(operand):
            yield URL, [remote[1]]
        path = operand[remote.end() :] if remote else operand
        if remote and path[:1] not in ("/", "~"):
            path = f"~/{path}"
        if at < len(operands) - 1:
            yield READ, [path]
            continue
        yield WRITE, [path]
        if any(name.startswith("--delete") for name in options.found) and not options.has("-n --dry-run"):
            # Only a source that ends in a slash is mirrored onto the target itself.
            yield Role.DELETE_PATH, [path] * any(source.endswith(("/", "/.")) for source in operands[:-1])


def _host(command: Invocation) -> Touched:
    program = command.program
    if program == "socat":
        yield URL, [host[1] for arg in command.args if (host := _SOCAT_HOST(arg))]
    elif program in ("ssh", "sftp", "mosh"):
        hosts = Options(command.args, SSH_OPTIONS + " -P", stop=True).operands[:1]
        yield URL, [host if _IS_URL(host) else host.rpartition("@")[2] for host in hosts]
    elif not (options := Options(command.args, "-c -e -i -p -q -s -t -w -W -x -X --exec --sh-exec")).has("-l --listen"):
        yield URL, [host for host in options.operands if host[:1] not in "@+"][:1]


def _database(command: Invocation) -> Touched:
    statements = _SQL_OPTIONS[command.program]
    options = Options(command.args, f"{statements} -h -S -f --host --file")
    yield URL, options.values("-h -S --host")
    yield READ, options.values("-f --file")
    yield Role.SQL, [*options.values(statements), command.given or ""]
    if command.program.startswith(("sqlite", "duckdb")):
        yield READ, options.operands[:1]
        yield Role.SQL, options.operands[1:]


CLIENTS: dict[str, Callable[[Invocation], Touched]] = {
    **dict.fromkeys(["curl", "wget", "wget2"], _curl),
    **dict.fromkeys(_WEB_CMDLETS, _web_cmdlet),
    **dict.fromkeys(_WEB_METHODS | {"certutil", "bitsadmin"}, _url_then_file),
    **dict.fromkeys(_HTTP_CLIENTS, _http_client),
}
DOWNLOADERS = frozenset(CLIENTS)
CLIENTS |= {
    **dict.fromkeys(_COPIERS, _copy),
    **dict.fromkeys(SOCKETS | names("ssh sftp mosh ftp ping ping6 dig nslookup host traceroute"), _host),
    **dict.fromkeys(_SQL_OPTIONS, _database),
    **dict.fromkeys(names("pip pip3 npm yarn pnpm uv svn hg open xdg-open mshta websocat wscat"), addresses_in),
}


def is_socket(command: Invocation) -> bool:
    """Whether it holds a raw connection, through a program made for that or through bash's own /dev/tcp."""
    return (
        command.program in SOCKETS
        or (command.program == "openssl" and "s_client" in command.args)
        or (bool(command.redirects) and any(target.startswith(SOCKET_FILES) for _, target in command.redirects))
    )
