"""Query, report, mail and issue comment, with the official client and real servers.

The tests against mailpit, gitea and the reference servers run when those programs are on PATH
and GARIM_TEST_REAL is set; see docs/tools.md.
"""

import base64
import email
import email.policy
import io
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import httpx2
import openpyxl
import pytest
from aiosmtpd.controller import Controller
from typer.testing import CliRunner

from garim.cli.app import app
from tests.gate.tools.conftest import EMAIL, NAME, PHONE
from tests.server.mcp.conftest import command, over_stdio, text_of

pytestmark = pytest.mark.anyio

VALUES = (NAME, PHONE, EMAIL, "박도윤", "010-9876-1234", "dy@example.com")
AUTH = "Basic " + base64.b64encode(b"desk:only-for-this-test").decode()


class Office(NamedTuple):
    smtp_port: int
    tracker_url: str
    mails: object
    comments: object


def needs(*programs):
    there = os.environ.get("GARIM_TEST_REAL") and all(map(shutil.which, programs))
    return pytest.mark.skipif(not there, reason=f"needs GARIM_TEST_REAL=1 and {programs}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def loopback():
    mails, comments = [], []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(envelope.content)
            return "250 OK"

    class Tracker(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            comments.append(json.loads(body)["body"])
            self.send_response(201)
            self.end_headers()
            self.wfile.write(body)

    smtp = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=30)
    smtp.start()
    with HTTPServer(("127.0.0.1", 0), Tracker) as tracker:
        threading.Thread(target=tracker.serve_forever, args=(0.02,)).start()
        yield Office(
            smtp.port, f"http://127.0.0.1:{tracker.server_port}", mails.copy, comments.copy
        )
        tracker.shutdown()
    smtp.stop()


@contextmanager
def running(words, url, **options):
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, **options) as process:
        try:
            with httpx2.Client(base_url=url, headers={"Authorization": AUTH}, timeout=60) as http:
                while process.poll() is None:
                    try:
                        http.get("/")
                        break
                    except httpx2.TransportError:
                        time.sleep(0.2)
                yield http
        finally:
            process.kill()


@pytest.fixture
def mailpit_and_gitea(tmp_path):
    smtp, inbox, tracker = free_port(), free_port(), free_port()
    (home := tmp_path / "gitea").mkdir()
    (home / "app.ini").write_text(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n"
        f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {tracker}\nDISABLE_SSH = true\n"
        "OFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n"
        "[cron.update_checker]\nENABLED = false\n"
    )
    gitea = ["gitea", "--work-path", str(home), "--config", str(home / "app.ini")]
    account = "--username desk --password only-for-this-test --email desk@example.com"
    for words in ("migrate", f"admin user create {account} --must-change-password=false"):
        subprocess.run([*gitea, *words.split()], check=True, capture_output=True)
    mailpit = f"mailpit --smtp 127.0.0.1:{smtp} --listen 127.0.0.1:{inbox} --disable-version-check"
    mailpit += f" --smtp-disable-rdns --database {tmp_path / 'mail.db'}"
    with (
        running(mailpit.split(), f"http://127.0.0.1:{inbox}/api/v1") as mail,
        running([*gitea, "web"], f"http://127.0.0.1:{tracker}/api/v1") as issues,
    ):
        issues.post("/user/repos", json={"name": "claims"}).raise_for_status()
        issues.post("/repos/desk/claims/issues", json={"title": "Renewals"}).raise_for_status()
        yield Office(
            smtp,
            f"http://127.0.0.1:{tracker}",
            lambda: [
                mail.get(f"/message/{each['ID']}/raw").content
                for each in mail.get("/messages").json()["messages"]
            ],
            lambda: [c["body"] for c in issues.get("/repos/desk/claims/issues/1/comments").json()],
        )


@pytest.mark.parametrize(("user", "mode"), [("mina", "auto"), ("joon", "legacy")])
@pytest.mark.parametrize(
    "servers", ["loopback", pytest.param("mailpit_and_gitea", marks=needs("mailpit", "gitea"))]
)
async def test_what_arrives_is_what_was_approved(open_gate, crm, request, servers, user, mode):
    office = request.getfixturevalue(servers)
    env = {"SMTP_PORT": office.smtp_port, "TRACKER_URL": office.tracker_url, "TRACKER_AUTH": AUTH}
    gate = open_gate(
        f"{crm}connectors: {{office: {{command: {command('office')}, env: {json.dumps(env)}}}}}\n"
        "tools: {office__send: {files: {attachment: base64}}}"
    )
    shown_to_model = []

    def terminal(*words):
        done = CliRunner().invoke(
            app, ["approvals", *words, "--config", str(gate.file), "--user", user]
        )
        assert done.exit_code == 0
        return done.stdout

    async with over_stdio(gate, user, mode=mode) as client:

        async def call(name, /, **arguments):
            shown_to_model.append(result := await client.call_tool(name, arguments))
            return result

        async def call_approved(name, **arguments):
            before = office.mails(), office.comments()
            answer = text_of(await call(name, **arguments))
            [held] = json.loads(terminal("list", "--json"))
            assert f"garim approvals approve {held['id']}" in answer
            terminal("approve", held["id"])
            assert (office.mails(), office.comments()) == before
            assert not (await call(name, **arguments)).is_error
            assert "Held for approval" in text_of(await call(name, **arguments))
            terminal("reject", json.loads(terminal("list", "--json"))[0]["id"])
            return held["arguments"]

        sql = 'select name as "고객", phone as "전화", email as "메일" from customer'
        name, phone, address = (await call("query", sql=sql)).structured_content["rows"][0]
        report = (await call("write_report", name="만기 고객.xlsx", sql=sql)).structured_content
        mail = await call_approved(
            "office__send",
            to=address,
            subject=f"{name} 고객님 안내",
            body=f"연락처: {phone}",
            attachment=report["path"],
            filename=report["name"],
        )
        comment = await call_approved(
            "office__comment", repo="desk/claims", issue=1, body=f"{name} {phone} 안내 완료"
        )

    [raw] = office.mails()
    arrived = email.message_from_bytes(raw, policy=email.policy.default)
    [attached] = [part.get_content() for part in arrived.iter_attachments()]
    body = arrived.get_body().get_content().strip()
    assert (arrived["Subject"], body) == (mail["subject"], mail["body"])
    assert attached == base64.b64decode(mail["attachment"])
    assert office.comments() == [comment["body"]]
    cells = list(openpyxl.load_workbook(io.BytesIO(attached)).active.values)
    everywhere = repr([arrived.items(), body, cells, office.comments()])
    assert [value in everywhere for value in VALUES] == [user == "mina"] * len(VALUES)
    if user == "mina":
        assert (arrived["To"], comment["body"]) == (EMAIL, f"{NAME} {PHONE} 안내 완료")
    assert not any(value in repr(shown_to_model) for value in VALUES)


@needs("mcp-server-everything", "mcp-server-filesystem")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_gateway_fronts_the_reference_servers(open_gate, tmp_path, mode):
    (files := tmp_path / "files").mkdir()
    (files / "memo.txt").write_text(f"{NAME} 고객님 {PHONE}", encoding="utf-8")
    gate = open_gate("""
        connectors:
          all: {command: [mcp-server-everything]}
          fs: {command: [mcp-server-filesystem, files]}
        tools:
          "*": {approval: none}
          fs__write_file: {approval: required}
    """)
    async with over_stdio(gate, "mina", mode=mode) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"all__echo", "all__get-sum", "fs__read_text_file", "fs__write_file"} <= names
        memo = {"path": str(files / "memo.txt")}
        masked = text_of(await client.call_tool("fs__read_text_file", memo))
        assert masked == "[이름-1] 고객님 [전화번호-1]"
        as_media = repr(await client.call_tool("fs__read_media_file", memo))
        assert base64.b64encode((files / "memo.txt").read_bytes()).decode() not in as_media
        write = {"path": str(files / "copy.txt"), "content": masked}
        held = await client.call_tool("fs__write_file", write)
        assert not (files / "copy.txt").exists()
        gate.session("mina").tools.approvals.approve(held.structured_content["approval_id"])
        await client.call_tool("fs__write_file", write)
        assert (files / "copy.txt").read_bytes() == (files / "memo.txt").read_bytes()

        assert PHONE not in repr(await client.call_tool("all__echo", {"message": PHONE}))
        assert "5" in text_of(await client.call_tool("all__get-sum", {"a": 2, "b": 3}))
        assert "withheld" in text_of(await client.call_tool("all__get-tiny-image"))
        weather = await client.call_tool("all__get-structured-content", {"location": "Chicago"})
        assert "temperature" in weather.structured_content
        links = (await client.call_tool("all__get-resource-links")).content[1:]
        listed = (await client.list_resources()).resources
        assert links
        assert listed
        for each in (*links, *listed):
            [contents] = (await client.read_resource(each.uri)).contents
            assert "withheld" not in getattr(contents, "text", "")[:25]
        assert (await client.list_resource_templates()).resource_templates
        assert "all__args-prompt" in [each.name for each in (await client.list_prompts()).prompts]
        prompt = await client.get_prompt("all__args-prompt", {"city": "Seoul"})
        assert "Seoul" in prompt.messages[0].content.text
