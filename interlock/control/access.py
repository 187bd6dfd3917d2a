"""Who is calling: the operator, or one agent's runtime. Only hashes of their keys are kept."""

from __future__ import annotations

import hashlib
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .keyring import Keyring

FORMAT = 1
OPERATOR = "operator"
DEFAULT_NAMESPACE = "default"

_KEY = "access"


class NotPermitted(PermissionError):  # noqa: N818
    """The caller's key does not allow this."""


class UnknownKeyError(NotPermitted):
    """The key was never issued, or has been revoked or rotated."""


@dataclass(frozen=True)
class Caller:
    principal: str | None
    namespaces: frozenset[str] | None = None  # None for all
    is_operator: bool = False

    def require_operator(self, to: str) -> None:
        if not self.is_operator:
            raise NotPermitted(f"only the operator may {to}; that takes the operator key")

    def require_namespace(self, namespace: str) -> None:
        if self.namespaces is not None and namespace not in self.namespaces:
            raise NotPermitted(f"this key is for the namespaces {', '.join(sorted(self.namespaces))} only")


class Keys:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def caller(self, key: str) -> Caller:
        """Looked up each time, so that revoking a key takes effect at once."""
        digest = _digest(key.strip())
        for name, holder in self.holders().items():
            if secrets.compare_digest(holder["digest"], digest):
                if name == OPERATOR:
                    return Caller(OPERATOR, is_operator=True)
                return Caller(name, frozenset(holder["namespaces"]))
        raise UnknownKeyError(f"this key is not known in {self._keyring.folder}; it may have been revoked or rotated")

    def holders(self) -> dict[str, dict[str, Any]]:
        if not self._keyring.has_store:
            return {}
        return dict((self._keyring.store.get(_KEY) or {}).get("holders", {}))

    def issue_operator(self) -> str:
        """A new operator key, in place of any earlier one."""
        return self._issue(OPERATOR, "ilk_op_", [])

    def issue(self, principal: str, namespaces: Sequence[str] = ()) -> str:
        """The runtime key of a new agent. By default its one namespace has its own name."""
        holders = self.holders()
        if not principal.strip() or not principal.isprintable() or principal.strip().lower() == OPERATOR:
            raise ValueError(f"{principal!r} cannot be an agent's name")
        if OPERATOR not in holders:  # until there is one, anybody may act as the operator
            raise ValueError("there is no operator key yet; run `interlock keys operator` first")
        if principal in holders:
            raise ValueError(f"{principal} already has a key; rotate or revoke it")
        return self._issue(principal, "ilk_rt_", sorted(set(namespaces or [principal])))

    def rotate(self, principal: str) -> str:
        namespaces = self._holder(principal)["namespaces"]
        return self.issue_operator() if principal == OPERATOR else self._issue(principal, "ilk_rt_", namespaces)

    def revoke(self, principal: str) -> None:
        self._holder(principal)
        if principal == OPERATOR:
            raise ValueError("the operator key can only be rotated")
        self._put(principal, None)

    def _holder(self, principal: str) -> dict[str, Any]:
        if (holder := self.holders().get(principal)) is None:
            raise ValueError(f"{principal} has no key")
        return holder

    def _issue(self, principal: str, prefix: str, namespaces: list[str]) -> str:
        key = prefix + secrets.token_hex(32)
        self._put(principal, {"digest": _digest(key), "namespaces": namespaces, "issued": time.time()})
        return key

    def _put(self, principal: str, holder: dict[str, Any] | None) -> None:
        def change(kept: dict[str, Any] | None) -> dict[str, Any]:
            holders = {**(kept or {}).get("holders", {}), principal: holder}
            return {"format": FORMAT, "holders": {name: each for name, each in holders.items() if each}}

        self._keyring.store.update(_KEY, change)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()  # 256 random bits need no slow hash
