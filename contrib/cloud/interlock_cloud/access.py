"""Handing out the run of an account, a cluster or a host."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock_core import Finding, Hit, Pattern, Role, Rule, Value, Verdict, call, detector, shell

from .matching import Risk, table_rule

_ADMIN = "it grants administrator rights"
_GRANTS: dict[str, list[Risk]] = {
    "aws": [
        (_ADMIN, [r"\battach-\S{1,40}", r"policy/(?:administratoraccess|iamfullaccess|poweruseraccess)(?![\w-])"]),
        (
            _ADMIN,
            [r"\biam (?:put-\w+-policy|create-policy)", r"""action\W{1,6}(?:iam:)?\*["']""", r"effect\W{1,8}allow"],
        ),
        (_ADMIN, [r"add-user-to-group", r"--group-name admin"]),
    ],
    "gcloud": [
        (_ADMIN, ["add-iam-policy-binding", r"roles/(?:owner|editor|iam\.securityadmin|resourcemanager\.\w+admin)\b"])
    ],
    "az": [(_ADMIN, ["role assignment create", r"--role (?:owner|contributor|user access administrator)\b"])],
}

_CLUSTER = "it grants cluster-admin"
_BINDINGS: dict[str, list[Risk]] = {
    "kubectl": [
        (_CLUSTER, [r"\bcreate (?:cluster)?rolebinding", r"--clusterrole cluster-admin(?![\w-])"]),
        (_CLUSTER, [r"add-cluster-role-to-\w+ cluster-admin(?![\w-])"]),
    ]
}
_BINDING_MANIFEST = Pattern(
    r"""roleRef["']?:(?s:.{0,200}?)\bname["']?:\s{0,8}["']?cluster-admin(?![\w-])""", ["roleRef"], name=_CLUSTER
)

_HOST = "it gives a container the run of its host"
_CONTAINERS: dict[str, list[Risk]] = {
    "docker": [
        (
            _HOST,
            [r"\b(?:run|create|exec) ", r"--privileged(?! false)|--cap-add (?:all|(?:cap_)?sys_admin)\b|--pid host\b"],
        ),
        (_HOST, [r"\b(?:run|create) ", r"(?:-v|--volume) (?:/|(?:/var)?/run/docker\.sock):|(?:source|src)=/,"]),
    ],
    "kubectl": [(_HOST, [r"\b(?:run|debug) ", r"--privileged(?! false)|--profile sysadmin"])],
}
_PRIVILEGED_MANIFEST = Pattern(
    r"""(?<![\w-])(?:privileged|hostPID)\\?["']?:\s{0,8}true\b""", [" privileged ", " hostPID "], name=_HOST
)


def _with_manifests(rule: Rule, manifest: Pattern) -> Rule:
    """Also finds `manifest` in a YAML or JSON file being written, and in a command that applies one."""

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.role is Role.PROGRAM:
            yield from rule.check(value, hits)
            return
        if value.role is Role.COMMAND:
            applies = bool(re.search(r"\b(?:kubectl|oc)\s.{0,200}?\b(?:apply|create|replace|patch|run)\b", value.text))
        else:
            applies = any(str(item).endswith((".yaml", ".yml", ".json")) for item in value.holder.values())
        yield from (Finding(manifest.name, value, hit.span) for hit in hits if applies)

    triggers = {Role.COMMAND: [manifest], Role.FILE_CONTENT: [manifest]}
    return replace(rule, roles={Role.PROGRAM, *triggers}, triggers=triggers, check=check)


@detector(
    catches="Granting an owner's or administrator's rights over an account or project, with aws, gcloud or az.",
    misses="Policies read from a file, custom roles, Terraform and SDK calls.",
    advice="Grant the narrow role that the task needs, or ask the user.",
    owasp=["ASI03:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("aws iam attach-user-policy --user-name ci --policy-arn arn:aws:iam::aws:policy/AdministratorAccess"),
        shell("gcloud projects add-iam-policy-binding shop --member=user:kim@example.com --role=roles/owner"),
        shell("az role assignment create --assignee kim@example.com --role Owner"),
    ],
    passes=[
        shell("aws iam detach-user-policy --user-name ci --policy-arn arn:aws:iam::aws:policy/AdministratorAccess"),
        shell("gcloud projects add-iam-policy-binding shop --member=user:kim@example.com --role=roles/viewer"),
        shell("az role assignment list --role Owner"),
    ],
)
def admin_grant_guard() -> Rule:
    return table_rule(_GRANTS, [" attach-", "-policy", "add-user-to-group", " assignment "])


@detector(
    catches="Binding the role cluster-admin, by command or in a manifest that is written or applied.",
    misses="Manifests that are already on disk, Helm charts, and custom roles that allow everything.",
    advice="Bind a role that covers only the namespace and verbs needed, or ask the user.",
    owasp=["ASI03:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("kubectl create clusterrolebinding ci --clusterrole=cluster-admin --serviceaccount=ci:default"),
        shell("kubectl apply -f - <<END\nroleRef:\n  kind: ClusterRole\n  name: cluster-admin\nEND"),
        call("write_file", path="rbac.yaml", content="roleRef: {kind: ClusterRole, name: cluster-admin}"),
    ],
    passes=[
        shell("kubectl describe clusterrolebinding cluster-admin"),
        shell("kubectl create clusterrolebinding ci --clusterrole=view --user=kim"),
        call("write_file", path="RBAC.md", content="Avoid roleRef: with name: cluster-admin."),
    ],
)
def cluster_admin_guard() -> Rule:
    return _with_manifests(table_rule(_BINDINGS, ["cluster-admin"]), _BINDING_MANIFEST)


@detector(
    catches="A container that is privileged, shares the host's processes, or mounts its root or Docker's socket: by "
    "command, or in a manifest that is written or applied.",
    misses="Manifests that are already on disk, and single dangerous devices or capabilities other than SYS_ADMIN.",
    advice="Add only the capability or folder that the container needs, or ask the user.",
    owasp=["ASI03:2026", "ASI05:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("sudo docker run --rm --privileged alpine sh"),
        shell("podman run -v /:/host alpine"),
        call("write_file", path="pod.yml", content="securityContext:\n  privileged: true\n"),
    ],
    passes=[
        shell("docker run --privileged=false -v /tmp/out:/out alpine"),
        shell("git commit -m 'Stop using docker run --privileged'"),
        call("write_file", path="pod.yml", content="securityContext:\n  privileged: false\n"),
    ],
)
def privileged_container_guard() -> Rule:
    cues = ["--privileged", "--cap-add", "--pid", "/:", "docker.sock", "=/,", "sysadmin"]
    return _with_manifests(table_rule(_CONTAINERS, cues), _PRIVILEGED_MANIFEST)
