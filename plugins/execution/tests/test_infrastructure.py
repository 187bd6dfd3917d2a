import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution.infrastructure import infrastructure_guard

STOPPED = [
    "terraform -chdir=live destroy",
    "terraform apply -auto-approve -destroy",
    "terraform state rm aws_db_instance.main",
    "terragrunt run-all destroy",
    "terragrunt run --all -- destroy",
    "pulumi destroy --yes",
    "npx cdk destroy --all",
    "kubectl delete ns billing",
    "kubectl -n live delete deployment/web",
    "kubectl delete pods --all",
    "kubectl delete pod,pvc -l app=db",
    "kubectl delete -f stack.yaml --dry-run=none",
    "helm -n live uninstall web",
    "docker volume prune -f",
    "docker --context live volume rm data",
    "docker system prune -a --volumes",
    "docker compose -f live.yml down -v",
    "docker-compose down --volumes",
    "aws s3 rb s3://assets --force",
    "aws --profile live s3 rm s3://assets --recursive",
    "aws s3 rm --recursive s3://assets",
    "aws ec2 terminate-instances --instance-ids i-1",
    "aws rds delete-db-instance --db-instance-identifier shop",
    "gcloud sql instances delete shop",
    "gsutil -m rm -r gs://assets",
    "az group delete -n live --yes",
    "heroku pg:reset DATABASE",
    "fly apps destroy web",
    "gh repo delete acme/web --yes",
    "dropdb -h db shop",
    "mysqladmin -u root drop shop",
    "redis-cli -h cache FLUSHALL",
    "echo flushdb | redis-cli",
    "mongosh shop --eval 'db.dropDatabase()'",
    "psql -c 'select 1; DROP SCHEMA public CASCADE'",
    "echo 'truncate table orders' | mysql shop",
    "sqlite3 shop.db 'delete from orders'",
    "docker exec db psql -c 'drop database shop'",
]
PASSED = [
    "terraform plan -destroy",
    "terraform destroy -help",
    "terraform apply",
    "terraform workspace select destroy",
    "pulumi destroy --preview-only",
    "kubectl delete pod web-0 -n all",
    "kubectl delete pod web-0 --namespace service",
    "kubectl delete ns billing --dry-run=client",
    "kubectl auth can-i delete namespaces",
    "helm list",
    "helm plugin uninstall diff",
    "docker rm -f web",
    "docker compose down",
    "docker volume ls",
    "docker run --rm -v data:/data app down -v",
    "aws s3 rm s3://assets/old.png",
    "aws s3 rm s3://assets --recursive --dryrun",
    "aws ec2 terminate-instances help",
    "gcloud compute instances list",
    "az group delete --help",
    "dropdb --help",
    "redis-cli get drop",
    "psql -c \"select 'x; drop table orders'\"",
    "psql -c 'delete from orders where id = 1'",
    "mysql -e 'select truncate(1.5, 0)'",
    "truncate -s 0 app.log",
    "git commit -m 'terraform destroy; drop table orders'",
]


@pytest.fixture(scope="module", params=[True, False], ids=["prefilter", "no-prefilter"])
def engine(request):
    return PolicyEngine([infrastructure_guard()], prefilter=request.param)


@pytest.mark.parametrize("command", STOPPED)
def test_stops(engine, command):
    decision = engine.evaluate(Event("bash", {"command": command}))
    assert (decision.verdict, decision.policy_id, decision.failed) == (Verdict.ASK, "infrastructure", False)


@pytest.mark.parametrize("command", PASSED)
def test_passes(engine, command):
    assert engine.evaluate(Event("bash", {"command": command})).verdict is Verdict.ALLOW
