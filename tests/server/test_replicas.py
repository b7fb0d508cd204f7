"""Real `garim serve` processes, run as docs/operation.md says."""

import re
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from garim.cli.app import app
from garim.gate.playbooks import Playbooks, Scheduler
from tests.console import Console
from tests.replicas import Refused, until
from tests.servers import new_database

MANUAL = Path(__file__).parents[2] / "docs/operation.md"


def garim(command, policy):
    return CliRunner().invoke(app, [*command.split(), "--config", str(policy)])


def second_machine(site, folder):
    """Copy the policy and the keys. Each machine notes the audit's end for itself."""
    keys = site.gate.policy.key_file
    (folder / keys.parent.name).mkdir(parents=True, exist_ok=True)
    shutil.copy(keys, folder / keys.parent.name)
    return Path(shutil.copy(site.gate.file, folder))


def test_two_servers_share_tokens_approvals_a_schedule_and_an_audit_across_a_rotation(
    deploy, postgresql_url, tmp_path
):
    due = datetime.now(UTC) - timedelta(minutes=2)
    site = deploy(
        f"store: {new_database(postgresql_url)}\ndata_folder: {tmp_path}/shared\n"
        "tools: {mail__note: {approval: none}}\n"
        f"playbooks: {{daily: {{owner: mina, schedule: {due:%M %H} * * *, timezone: UTC,\n"
        "  steps: [{tool: mail__note, arguments: {body: on time}}]}}\n"
    )
    replicas = one, other = site.serve(site.gate.file, second_machine(site, tmp_path / "other"))

    def together(action):
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(action, replicas * 4))

    assert set(together(lambda it: it.ask("a@example.com"))) == {"a@example.com"}
    assert set(site.asked) == {"[이메일-1]"}
    one.ask("b@example.com")
    assert other.ask("[이메일-2]") == "b@example.com"

    def mail(replica):
        with suppress(Refused):  # "it may have gone"
            replica.mail("to [이메일-2]")

    held = one.mail("to [이메일-2]")
    with ExitStack() as stack:
        mina = Console(site.gate, other.url, stack, None).client("mina")
        assert mina.submit(f"/approvals/{held}/approve").status_code == 303
    together(mail)
    assert site.mailed == ["to b@example.com"]

    # Both servers are watching the clock when the last time turns out not to have been run.
    with site.gate.store.database.write() as transaction:
        transaction.run("UPDATE schedules SET through = 0")
    runs = Playbooks(site.gate.session("mina").caller)
    until(lambda: [run for run in runs.history() if run.state == "done"])

    site.approve(one.mail("after [이메일-1]"))
    assert [replica.stop() for replica in replicas] == [0, 0]
    assert Scheduler(site.gate).tick(datetime.now(UTC)) == []
    assert len(runs.history()) == 1
    assert garim("vault rotate", one.policy).exit_code == 0
    keys = site.gate.policy.key_file
    new, _ = keys.read_text().split()
    keys.write_text(new)  # so that nothing can lean on the old one
    second_machine(site, tmp_path / "other")
    for replica in replicas:
        replica.start()
    assert other.mail("after [이메일-1]") is None
    assert site.mailed == ["to b@example.com", "on time", "after a@example.com"]
    assert one.ask("b@example.com [이메일-1]") == "b@example.com a@example.com"
    assert site.asked[-1] == "[이메일-2] [이메일-1]"
    for replica in replicas:
        assert garim("audit verify", replica.policy).exit_code == 0
        assert '"error"' not in "".join(replica.log)


@pytest.fixture
def engine(store_line, tmp_path):
    """How the manual says to back this store up, and to restore it."""
    name = "PostgreSQL" if store_line else "SQLite"
    [row] = re.findall(rf"^\| {name} \|(.*)\|(.*)\|$", MANUAL.read_text("utf-8"), re.M)
    url = store_line.removeprefix("store:").strip()

    def follow(cell):
        for command in re.findall(r"`(.*?)`", cell):
            if not shutil.which(shlex.split(command)[0]):
                pytest.skip(f"{command.split()[0]} is not installed")
            subprocess.run(command.replace("URL", url), shell=True, check=True, cwd=tmp_path)

    return SimpleNamespace(back_up=lambda: follow(row[0]), restore=lambda: follow(row[1]))


def test_a_backup_restores_and_nothing_since_is_sent_or_issued_again(deploy, store_line, engine):
    site = deploy(store_line)
    [replica] = site.serve(policy := site.gate.file)
    replica.ask("before@example.com")
    site.approve(replica.mail("[이메일-1]"))
    site.gate.close()
    engine.back_up()
    replica.ask("after@example.com 010-2345-6789")
    assert replica.mail("[이메일-1]") is None
    replica.stop(signal.SIGKILL)

    engine.restore()
    assert "older copy" in garim("audit verify", policy).output
    assert garim("vault restored", policy).exit_code == 0
    replica.start()
    replica.ask("new@example.com 010-9876-5432")
    lost = "[이메일-2] [전화번호-1]"
    assert replica.ask(f"[이메일-1] {lost}") == f"before@example.com {lost}"
    with pytest.raises(Refused, match="will not be sent again"):
        replica.mail("[이메일-1]")
    assert site.mailed == ["before@example.com"]
    assert garim("audit verify", policy).exit_code == 0
