"""Opening data or a network to the whole internet."""

from interlock_core import Rule, Verdict, detector, shell

from .matching import Risk, table_rule

_PUBLIC = "it opens storage to everyone"
_EVERYONE = r"all(?:authenticated)?users"
_BUCKETS: dict[str, list[Risk]] = {
    "aws": [
        (
            _PUBLIC,
            [
                r"\bs3(?:api)? ",
                rf"--acl (?:public-read|authenticated-read)|--grant\S* .{{0,200}}?/(?:{_EVERYONE}|authenticatedusers)",
            ],
        ),
        (
            _PUBLIC,
            [
                "put-bucket-policy",
                r"""principal\W{1,8}(?:aws\W{1,8})?(?<=\*)|principal\W{1,4}\*""",
                r"effect\W{1,8}allow",
            ],
        ),
        ("it lifts the block on public access", [r"delete-public-access-block"]),
        ("it lifts the block on public access", [r"put-public-access-block", r"false"]),
    ],
    "gsutil": [
        (_PUBLIC, [rf"\b(?:iam|acl|defacl) ch (?!-d ).{{0,200}}?{_EVERYONE}|(?:acl set|-a) (?:-r )?public-read"])
    ],
    "gcloud": [
        (
            _PUBLIC,
            [
                r"\bstorage ",
                rf"add-iam-policy-binding.{{0,300}}?{_EVERYONE}|predefined-\S{{0,20}}acl public|"
                rf"add-acl-grant \S{{0,60}}?{_EVERYONE}",
            ],
        ),
        ("it lifts the block on public access", [r"--no-(?:public-access-prevention|pap)"]),
    ],
    "az": [(_PUBLIC, [r"\bstorage ", r"--public-access (?:blob|container)|--allow-blob-public-access true"])],
    "s3cmd": [(_PUBLIC, [r"--acl-public"])],
}

_OPEN = "it opens a firewall to the whole internet"
_WORLD = r"0\.0\.0\.0/0|::/0"
# A web server is meant to be reached, so a rule that names only its ports passes.
_OTHER_PORT = (
    r"(?:port\w*\W{1,3}|ranges |(?:tcp|udp):)(?!(?:(?:tcp:)?(?:80|443)\b[, ]?){1,4}(?![\d-]|(?:tcp|udp):))[\d*]"
)
_ANY_PORT = rf"{_OTHER_PORT}|^(?!.*(?:port|(?:tcp|udp):))"
_FIREWALLS: dict[str, list[Risk]] = {
    "aws": [(_OPEN, ["authorize-security-group-ingress", _WORLD, _ANY_PORT])],
    "gcloud": [
        (_OPEN, [r"firewall-rules (?:create|update)", _WORLD, r"^(?!.*(?:egress|--action deny))", _ANY_PORT]),
        (
            _OPEN,
            [r"firewall-rules create", r"^(?!.*(?:--source-|egress|--action deny))", _ANY_PORT],
        ),  # the default source
        (_OPEN, [rf"--(?:master-)?authorized-networks \S{{0,200}}?(?:{_WORLD})"]),
    ],
    "az": [
        (
            _OPEN,
            [
                r"nsg rule (?:create|update)",
                rf"--source-address-prefix\w* (?:\*|internet|any|{_WORLD})",
                r"^(?!.*(?:--access deny|outbound))",
                _ANY_PORT,
            ],
        ),
        (_OPEN, [r"\bvm open-port", _ANY_PORT]),
        (_OPEN, [r"firewall-rule create", r"0\.0\.0\.0", r"255\.255\.255\.255"]),
    ],
}


@detector(
    catches="Making a bucket or its files public, or lifting the block on that, with aws, gcloud, gsutil, az or s3cmd.",
    misses="Policies read from a file, Terraform and SDK calls.",
    advice="Share it with named accounts or by a signed link, or ask the user.",
    owasp=["LLM02:2025", "ASI02:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("aws s3 cp report.pdf s3://reports/ --acl=public-read"),
        shell("aws s3api delete-public-access-block --bucket reports"),
        shell(
            """aws s3api put-bucket-policy --bucket b --policy '{"Statement":[{"Effect":"Allow","Principal":"*"}]}'"""
        ),
        shell("gsutil iam ch allUsers:objectViewer gs://reports"),
        shell(
            "gcloud storage buckets add-iam-policy-binding gs://b --member=allUsers --role=roles/storage.objectViewer"
        ),
        shell("az storage container set-permission -n reports --public-access blob"),
    ],
    passes=[
        shell("aws s3 cp report.pdf s3://reports/ --acl private"),
        shell("gsutil iam ch -d allUsers gs://reports"),
        shell("az storage container set-permission -n reports --public-access off"),
        shell("grep -rn 'aws s3 cp --acl public-read' scripts"),
    ],
)
def public_bucket_guard() -> Rule:
    return table_rule(_BUCKETS, ["public", "authenticated", "allusers", "put-bucket-policy", "--no-pap"])


@detector(
    catches="A firewall rule that lets the whole internet in on any port but 80 and 443, with aws, gcloud or az.",
    misses="Rules read from a file, Terraform and SDK calls, and very wide ranges short of everything.",
    advice="Name the addresses that need access, or ask the user.",
    owasp=["ASI02:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("aws ec2 authorize-security-group-ingress --group-id sg-1 --protocol tcp --port 22 --cidr 0.0.0.0/0"),
        shell("aws ec2 authorize-security-group-ingress --group-id sg-1 --protocol all --cidr 0.0.0.0/0"),
        shell("gcloud compute firewall-rules create db --allow tcp:443,tcp:5432"),
        shell("az network nsg rule create -n ssh --source-address-prefixes '*' --destination-port-ranges 22"),
    ],
    passes=[
        shell("aws ec2 authorize-security-group-ingress --group-id sg-1 --port 22 --cidr 203.0.113.7/32"),
        shell("aws ec2 authorize-security-group-ingress --group-id sg-1 --protocol tcp --port 443 --cidr 0.0.0.0/0"),
        shell("aws ec2 revoke-security-group-ingress --group-id sg-1 --port 22 --cidr 0.0.0.0/0"),
        shell("gcloud compute firewall-rules create db --allow tcp:5432 --source-ranges 10.0.0.0/8"),
    ],
)
def open_firewall_guard() -> Rule:
    return table_rule(_FIREWALLS, ["group-ingress", "firewall-rule", " nsg ", "open-port", "authorized-networks"])
