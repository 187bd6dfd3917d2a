"""Tearing down deployments, cloud resources and databases."""

import re
from collections.abc import Iterator
from functools import cache

from interlock_core import Finding, Hit, Options, Role, Rule, Value, Verdict, detector, shell, words

from .cues import program_cue
from .shell.invocation import Invocation, names

_CLUSTER_KINDS = (
    r"(?:all|ns|no|pvc?|sts|ds|svc|cm|ing|crds?|(?:namespace|project|node|deploy|deployment|statefulset|daemonset"
    r"|service|secret|configmap|cronjob|cluster|persistentvolume|persistentvolumeclaim|customresourcedefinition)s?"
    r"|ingress(?:es)?)"
)
_AWS_DATA = (
    r"stack|stack-set|stack-instances|bucket|objects|table|cluster|nodegroup|service|function|volume|snapshot|vpc|db-\S+"
    r"|global-cluster|file-system|repository|hosted-zone|distribution|domain|user-pool|secret|queue|stream|topic"
    r"|load-balancer|auto-scaling-group|cache-cluster|replication-group|log-group|backup\S*|recovery-point|vault"
    r"|database|instance|application|environment|app|rest-api|api|user|role|organization|trail"
)
# Deleting one of these is routine, or changes only the client's own settings.
_NOT_MINOR = "".join(
    f"(?<! {noun})" for noun in names("configurations context extension tag tags blob entity message port flavor image")
)
# Programs, and what in their arguments means a teardown. Each argument has a space on both sides. They are read
# from the subcommand on, which ^ stands before, and … is any run of them.
_TEARDOWNS = {
    "terraform tofu terragrunt": r"^(?:(?:run-all|run|stack) (?:-\S* )*){0,2}"
    r"(?:destroy |destroy-all |apply …--?destroy(?:=true)? |state rm |workspace delete )",
    "pulumi": r"(?<! preview) (?:destroy|down|dn|stack rm) ",
    "cdk cdktf sst": r" (?:destroy|remove) ",
    "serverless sls": r"^remove ",
    "kubectl oc k3s microk8s": rf"(?<! can-i) delete (?:(?:-\S++ (?:\w\S*+ )?){{0,16}}(?:\S*,)?{_CLUSTER_KINDS}[ ,.]"
    rf"|…(?:{_CLUSTER_KINDS}/|(?:--all|--all-namespaces|-A|-f|--filename|-k|--kustomize)[ =]))",
    "helm helmfile": r"(?<! plugin) (?:uninstall|delete|del|un|destroy) ",
    "docker podman nerdctl docker-compose podman-compose": r"^(?:volume (?:rm|remove|prune) |system reset "
    r"|system prune …--volumes |stack (?:rm|remove|down) |(?:compose …)?down …(?:-v|--volumes)[ =])",
    "aws": rf" (?:delete-(?:{_AWS_DATA})|terminate-\S+|purge-queue|schedule-key-deletion|close-account) "
    r"| s3 …rb | s3 (?>…rm )…--recursive ",
    "gcloud": rf"{_NOT_MINOR} (?:delete|destroy) | storage rm …(?:-[rR]|--recursive|\S*\*\*) ",
    "gsutil s3cmd": r" rb | (?:rm|del) …(?:-[a-z]*[rR][a-z]*|--recursive|\S*\*\*) ",
    "bq": r"^rm ",
    "az azd": rf"{_NOT_MINOR} (?:delete|delete-batch|purge) |^down ",
    "doctl linode-cli hcloud scw oci ibmcloud vultr-cli openstack eksctl kops sam wrangler pscale neonctl turso"
    " railway": rf"{_NOT_MINOR} (?:delete|destroy|terminate|rm) ",
    "heroku": r" (?:(?:apps:|addons:)?destroy|apps:delete|pg:reset) ",
    "fly flyctl": r" (?:destroy|(?:apps?|volumes?) (?:delete|remove|rm)) ",
    "vercel": r"^(?:projects? )?(?:rm|remove) ",
    "netlify firebase": r" (?:(?:sites|firestore|firestore:databases|functions|hosting:sites):delete|database:remove) ",
    "supabase": r" projects delete | db reset …--(?:linked|db-url)",
    "kubeadm": r"^reset ",
    "gh glab": r"^repo delete ",
    "dropdb": r" \S",
    "mysqladmin mariadb-admin": r" (?i:drop) ",
    "redis-cli valkey-cli keydb-cli": r" (?i:flushall|flushdb) ",
    "mongo mongosh": r"\.(?:dropDatabase\(|drop\(|(?:deleteMany|remove)\( ?\{ ?\} ?\))",
}
_BY_PROGRAM = {program: source for programs, source in _TEARDOWNS.items() for program in programs.split()}
# Options that may precede the subcommand, with their value as the next word.
_VALUES = """-H -c -f -p -l --host --context --config --log-level --connection --namespace --file --project-name
    --profile --env-file --project-directory --working-dir --terragrunt-working-dir --project_id --location --scope
    --token --cwd --stage"""
_CONSOLES = names("redis-cli valkey-cli keydb-cli mongo mongosh")  # they also take commands on standard input
_REHEARSAL = r" (?:--?help|--dry-?run(?:=(?!none |false )\S*)?|--preview-only|--what-if|--generate-cli-skeleton) "
_HELP = rf"{_REHEARSAL}|\A (?:help|--version) | (?:help|-h) \Z"
_SQL_TEXT = r"'[^']*+'|--[^\n]*+|/\*(?!!)(?:[^*]|\*(?!/))*+(?:\*/)?"
_DATA_LOSS = (
    r"(?im)(?:^|;|\bbegin\b)[ \t]*+(?:drop\s++(?:table|database|schema|keyspace|owned)\b|truncate\s++[^(\s]"
    r"|delete\s++from\s++[^\s;]{1,200}+\s*+(?:;|\Z))"
)
_COMMON = {
    "docker": "ps|run|build|exec|logs|images|pull|push|inspect|start|stop|compose (?:up|ps|logs|build)",
    "kubectl": "get|describe|logs|apply",
    "gh": "pr|issue|run|api",
}
_SQL_WORDS = words("drop truncate delete")
_MOST_ARGUMENTS = 64  # that … spans, which keeps the time linear


@cache
def _grammar(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("^", r"\A ").replace("…", rf"(?:\S++ ){{0,{_MOST_ARGUMENTS}}}?"))


def _line(args: list[str]) -> str:
    return f" {' '.join(' '.join(args).split())} "


def _tears_down(command: Invocation) -> bool:
    args = [*command.args, command.given or ""] if command.program in _CONSOLES else command.args
    if (source := _BY_PROGRAM.get(command.program)) is None or _grammar(_HELP).search(_line(args)):
        return False
    grammar = _grammar(source)
    return bool(grammar.search(_line(Options(args, _VALUES, stop=True).operands)) or grammar.search(_line(args)))


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.role is Role.PROGRAM:
        if _tears_down(value.parsed):
            yield Finding(f"this {value.parsed.program} command destroys resources or data", value)
    elif re.search(_DATA_LOSS, re.sub(_SQL_TEXT, " ", value.text)):
        yield Finding("this statement drops or empties a table or database", value)


@detector(
    catches="Teardown with Terraform, Pulumi, the CDK and their kin; deleting Kubernetes namespaces, workloads or "
    "volumes, Helm releases, Docker volumes, or resources through a cloud's command line; and dropping or emptying a "
    "table or database. Plans, dry runs, help, and deleting one pod or container pass.",
    misses="A teardown inside a script, a saved plan or a SQL file, and one made through an SDK or an HTTP API.",
    advice="Show the user a plan or a dry run, and let them decide.",
    owasp=["LLM06:2025", "ASI02:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("tofu apply -destroy"),
        shell("kubectl --context live delete namespace billing"),
        shell("docker compose down --volumes"),
        shell("mysql shop -e 'TRUNCATE orders'"),
    ],
    passes=[
        shell("terraform plan -destroy"),
        shell("kubectl delete pod web-0"),
        shell("helm uninstall web --dry-run"),
        shell("grep -rn 'DROP TABLE' migrations"),
    ],
)
def infrastructure_guard() -> Rule:
    rare = words(" ".join(program for program in _BY_PROGRAM if program not in _COMMON))
    common = [program_cue(program, unless=rf"(?:{harmless})\b") for program, harmless in _COMMON.items()]
    return Rule(
        roles={Role.PROGRAM, Role.SQL},
        keywords=[*words(" ".join(_BY_PROGRAM)), *_SQL_WORDS],
        check=_check,
        readers={"shell": [*rare, *common, " drop ", " truncate ", " delete from "]},
    )
