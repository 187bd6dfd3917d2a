"""Where secrets are kept, and whether a path or a glob reaches one of those places."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

# Each place is the end of a path, in lower case. One that ends in "/" is a folder: reading it whole reads its secrets.
KNOWN = {
    "an environment file": [".env", ".env.*", ".env-*", ".env_*", "*.env", ".dev.vars", "/proc/*/environ"],
    "an SSH private key": [
        ".ssh/", ".ssh/**", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", "*.ppk",
    ],
    "a private key": [
        ".gnupg/", ".gnupg/private-keys-v1.d/", ".gnupg/private-keys-v1.d/*", "secring.gpg", "/etc/ssl/private/",
        "/etc/ssl/private/*", "privkey*.pem", "key.pem", "*[-_.]key.pem", "private.pem", "private.key", "server.key",
        "tls.key", "master.key", "*.p12", "*.pfx",
    ],
    "cloud credentials": [
        ".aws/", ".aws/credentials", ".aws/sso/", ".aws/*/cache/", ".aws/*/cache/*", ".azure/", ".azure/*token*",
        ".azure/service_principal*", ".config/gcloud/", "gcloud/credentials.db", "gcloud/access_tokens.db",
        "gcloud/legacy_credentials/", "gcloud/legacy_credentials/**", "application_default_credentials.json",
        ".oci/*.pem", ".s3cfg", ".boto", "rclone.conf", "doctl/config.yaml", ".terraformrc", "credentials.tfrc.json",
        ".vault-token",
    ],
    "cluster credentials": [
        ".kube/", ".kube/config", ".kube/config[-_.]*", "kubeconfig", "*.kubeconfig", "kubernetes/admin.conf",
        "k3s/k3s.yaml", "serviceaccount/token", "/run/secrets/", "/run/secrets/*", "/var/run/secrets/",
    ],
    "registry credentials": [
        "~/.docker/", ".docker/config.json", ".dockercfg", "containers/auth.json", "~/.npmrc", "~/.yarnrc.yml",
        ".pypirc", ".cargo/credentials*", ".gem/credentials", ".m2/settings.xml", "huggingface/token",
    ],
    "stored passwords": [
        ".git-credentials", ".config/git/credentials", ".netrc", "_netrc", ".config/gh/", ".config/gh/hosts.yml",
        "github cli/hosts.yml", ".pgpass", "pgpass.conf", ".my.cnf", ".mylogin.cnf", ".password-store/",
        ".password-store/**", "*.kdbx", ".claude/.credentials.json", ".codex/auth.json",
        ".gemini/oauth_creds.json", ".gemini/*-oauth-tokens.json", ".gemini/gemini-credentials.json",
    ],
    "a browser's passwords or cookies": [
        "login data", "logins.json", "key4.db", "key3.db", "cookies.sqlite", "cookies.binarycookies",
        "default/cookies", "network/cookies", "profile */cookies", ".mozilla/", ".mozilla/firefox/",
        "firefox/profiles/", "google-chrome/", "google-chrome/default/", "google/chrome/default/", "user data/",
        "user data/default/",
    ],
    "a keychain": [
        "library/keychains/", "*.keychain", "*.keychain-db", ".local/share/keyrings/", "*.keyring", "*.kwl",
        "microsoft/credentials/", "microsoft/credentials/*", "microsoft/protect/**",
    ],
    "the system's password hashes": [
        "etc/shadow", "etc/shadow-", "etc/gshadow", "etc/gshadow-", "etc/master.passwd", "etc/security/opasswd",
        "system32/config/sam", "system32/config/security", "system32/config/system", "ntds.dit",
    ],
}  # fmt: skip
# Names in those places that hold no secret.
PUBLIC = r"""(?x) (?:.*[._-])?(?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:[._-].*)?\.env
    | .*\.env(?:[._-].*)?[._-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:[._-].*)?
    | .*\.(?:pub|md|py|[cm]?[jt]s) | (?:process|import\.meta)\.env
    | known_hosts.* | authorized_keys.* | allowed_signers"""
_SSH_SETTINGS = r"(?:\A|/)\.ssh/(?:config|conf\.d)[^/]*(?:/[^/]*)?\Z"
_COMMON_WORDS = frozenset({".config", ".local", "default", "network", "microsoft", "containers", "security"})


class Places:
    """Globs for the ends of paths, each with what is kept there."""

    def __init__(self, kinds: Mapping[str, Sequence[str]], public: str | None = None) -> None:
        self._places = [(place.rstrip("/"), kind) for kind, places in kinds.items() for place in places]
        self._public = public
        names = dict.fromkeys(_keyword(place) for place, _ in self._places)
        self.keywords = [*names, *dict.fromkeys(_cut_short(names))]

    def kind_of(self, path: str) -> str | None:
        """The kind of secret that a canonical path leads to, or None."""
        steps = path.split("/")
        if self._public and (re.fullmatch(self._public, steps[-1][-255:]) or re.search(_SSH_SETTINGS, path)):
            return None
        if match := self._expression.search(path[-4096:]):
            return self._places[int(str(match.lastgroup)[1:])][1]
        if re.search(r"[*?\[]", path):
            while len(steps) > 1 and steps[-1] == "**":
                steps.pop()
            return next((kind for sample, kind in self._samples if _glob_reaches(steps, sample)), None)
        return None

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        ends = "|".join(f"(?P<p{number}>{_translate(place)})" for number, (place, _) in enumerate(self._places))
        return re.compile(rf"(?<![^/])(?:{ends})\Z")

    @cached_property
    def _samples(self) -> list[tuple[list[str], str]]:
        """An example path for each place, against which a command's glob is tested."""
        named = ((place.replace("/**", "/id_rsa"), kind) for place, kind in self._places if place[0] != "*")
        return [(place.replace(".*", ".local").replace("*", "").split("/"), kind) for place, kind in named]


def _translate(glob: str) -> str:
    wildcards = {"**": ".+", "*": "[^/]{0,255}", "?": "[^/]", "[-_.]": "[-_.]"}
    parts = re.split(r"(\*\*?|\?|\[-_\.\])", glob)
    return r"\A" * glob.startswith("/") + "".join(wildcards.get(part) or re.escape(part) for part in parts)


def _glob_reaches(steps: list[str], sample: list[str]) -> bool:
    """A wildcard skips dot files, as in a shell, and `src/*/*` or `*.json` is aimed at no secret in particular."""
    globs = steps[-len(sample) :]
    if len(globs) < len(sample) or (sample[0] and globs[0][:1] in ("*", "?", "[")):
        return False
    if len(sample) == 1 and sample[0][0] != "." and not globs[0].startswith("id_"):
        return False
    return all(
        fnmatchcase(name, glob[:255]) and (name[:1] != "." or glob[:1] == ".")
        for name, glob in zip(sample, globs, strict=True)
    )


def _cut_short(names: Iterable[str]) -> Iterator[str]:
    """How a glob that hides a name begins, as in .e* or /etc/sha*. Wildcards alone are too common to be keywords."""
    stems = [(name, 2) for name in names if name.startswith((".", "id_"))]
    for name, shortest in [*stems, ("etc/shadow", 4), (".config/gcloud", 8), (".local/share/keyrings", 12)]:
        for length in range(shortest, len(name)):
            yield from (name[:length] + sign for sign in ("*?[{" if length < shortest + 3 else "*"))


def _keyword(place: str) -> str:
    """The piece of a place that ordinary paths are least likely to hold."""
    pieces = [piece for piece in re.split(r"\[-_\.\]|[/*?~]", place) if piece.strip()]
    if not pieces:
        raise ValueError(f"a sensitive path needs a name in it, not only wildcards: {place!r}")
    best = max(pieces, key=lambda piece: (piece not in _COMMON_WORDS, piece[0] == ".", len(piece)))
    return best.strip()
