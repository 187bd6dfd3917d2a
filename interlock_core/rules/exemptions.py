"""A policy's exceptions, each of which lets one kind of finding pass."""

from __future__ import annotations

import glob
import os
import posixpath
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ..arguments.fingerprints import fingerprint
from ..events.event import Event
from ..events.finding import Finding
from ..model.names import own_names
from ..model.paths import normal_path


@dataclass(frozen=True, slots=True)
class Exemption:
    """Lets a finding pass when every field that is given matches. Each but `digest` is a glob."""

    tool: str | None = None
    argument: str | None = None
    path: str | None = None  # a relative one is relative to the project
    host: str | None = None
    value: str | None = None  # the finding's own text; in a shell command, the one program with its arguments
    digest: str | None = None  # of that text, for one that must not be written into a policy
    folder: str | None = field(default=None, compare=False)  # that of the policy file

    def covers(self, event: Event, finding: Finding) -> bool:
        keys = finding.value.keys if finding.value else []
        return (
            any(_matches(name, self.tool) for name in [event.action, *own_names(event.action)])
            and (_matches(".".join(keys), self.argument) or any(_matches(key, self.argument) for key in keys[:1]))
            and _matches(finding.host and finding.host.lower(), self.host and self.host.lower())
            and (self.value is None or self._covers_value(finding, self.value))
            and (self.digest is None or self.digest == digest_of(finding))
            and (self.path is None or self._covers_path(event, finding, normal_path(self.path)))
        )

    def _covers_value(self, finding: Finding, pattern: str) -> bool:
        if _matches(finding.text, pattern):
            return True
        # The text around a finding may hold others, so a wildcard reaches it only where it is one address.
        whole = finding.value.text if finding.value else None
        is_address = whole is not None and finding.host is not None and len(whole.split()) == 1
        return whole is not None and (glob.escape(whole) == pattern or (is_address and _matches(whole, pattern)))

    def _covers_path(self, event: Event, finding: Finding, pattern: str) -> bool:
        if (path := absolute_path(event, finding)) is None:
            return False
        if pattern.startswith("*") or _is_absolute(pattern):
            return _matches(path, pattern)
        roots = {project_of(event)}
        if "cwd" not in event.labels and "project" not in event.labels:  # the host does not say where the agent works
            roots |= {os.getcwd(), *filter(None, [self.folder and _git_root(self.folder)])}
        return any(_matches(path, posixpath.normpath(f"{glob.escape(normal_path(root))}/{pattern}")) for root in roots)


def digest_of(finding: Finding) -> str | None:
    return None if finding.text is None else fingerprint(finding.text)[:16]


def project_of(event: Event) -> str:
    """The label `project`, or else the Git repository around the working folder, or else that folder."""
    folder = _working_folder(event)
    return normal_path(str(event.labels.get("project") or _git_root(folder) or folder))


def absolute_path(event: Event, finding: Finding) -> str | None:
    if finding.path is None:
        return None
    path = normal_path(finding.path)
    return path if _is_absolute(path) else normal_path(f"{_working_folder(event)}/{path}")


def _working_folder(event: Event) -> str:
    return str(event.labels.get("cwd") or event.labels.get("project") or os.getcwd())


def _git_root(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def _matches(text: str | None, pattern: str | None) -> bool:
    if pattern is None or text is None:
        return pattern is None
    # A wildcard never stands for a step upward, or "../shared/*" would cover "../shared/../../etc".
    return fnmatchcase(text, pattern) and text.split("/").count("..") == pattern.split("/").count("..")


def _is_absolute(path: str) -> bool:
    return re.match(r"[/~$%]|[A-Za-z]:/", path) is not None
