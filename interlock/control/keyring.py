"""The key folder. It is the root of trust: what lies elsewhere is checked against it."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from interlock_core.model.locks import cached_property

from .._paths import config_folder, stamp

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..stores.sqlite import SqliteStore

Folder = str | os.PathLike[str] | None

_SECRET_BYTES = 32
_STORE = "control.db"


class Keyring:
    """Nothing is created until something must be kept."""

    def __init__(self, folder: Folder = None) -> None:
        default = os.path.join(config_folder(), "keys")
        self.folder = default if folder is None else os.path.abspath(os.path.expanduser(folder))

    @property
    def selector(self) -> str:
        """The option that points the `interlock` command at this folder."""
        import shlex

        return "" if self.folder == Keyring().folder else f" --keys {shlex.quote(self.folder)}"

    def sealer(self, purpose: str) -> Callable[[bytes], bytes]:
        """HMAC-SHA256 under a key that serves this purpose alone."""
        import hmac

        keyed = hmac.new(hmac.digest(self._secret, purpose.encode(), "sha256"), digestmod="sha256")

        def seal(data: bytes) -> bytes:
            mac = keyed.copy()
            mac.update(data)
            return mac.digest()

        return seal

    def reference(self, credential: str) -> str:
        """What is stored in a credential's place. Equal ones match, and without the key it cannot be guessed at."""
        return f"[credential {self.sealer('reference')(credential.encode(errors='surrogatepass')).hex()[:16]}]"

    @cached_property
    def store(self) -> SqliteStore:
        from ..stores.sqlite import SqliteStore

        return SqliteStore(self.prepare(_STORE))

    @property
    def has_store(self) -> bool:
        """Looking creates nothing, so it works on a full disk."""
        return bool((found := stamp(os.path.join(self.folder, _STORE))) and found[1])

    def prepare(self, *names: str) -> str:
        """The path of a file in the folder, whose own folders now exist and are private."""
        for depth in range(len(names)):
            os.makedirs(os.path.join(self.folder, *names[:depth]), mode=0o700, exist_ok=True)
        return os.path.join(self.folder, *names)

    def publish(self, content: bytes, *names: str, replace: bool = True) -> None:
        """Write a file so that readers and crashes see all of it or none."""
        import tempfile

        path = self.prepare(*names)
        descriptor, draft = tempfile.mkstemp(dir=self.folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            with suppress(FileExistsError):
                (os.replace if replace else os.link)(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)
        sync_folder(os.path.dirname(path))

    @cached_property
    def _secret(self) -> bytes:
        path = os.path.join(self.folder, "secret")
        if not os.path.exists(path):
            self.publish(os.urandom(_SECRET_BYTES), "secret", replace=False)  # of two racing processes, one wins
        with open(path, "rb") as file:
            secret = file.read()
        if len(secret) != _SECRET_BYTES:
            raise OSError(f"{path} is damaged; restore the key folder from a backup")
        return secret


def sealed_path(path: str | os.PathLike[str]) -> str:
    """The one path by which a sealed file is known. A link in its own place could be swapped, so is not followed."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name)


def sync_folder(folder: str) -> None:
    """Make new names in a folder outlast a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
