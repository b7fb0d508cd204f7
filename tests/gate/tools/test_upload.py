import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import garim
from tests.gate.tools.conftest import PHONE


@pytest.fixture
def host():
    class Files(BaseHTTPRequestHandler):
        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.got.append((self.path, body))
            self.send_response(307 if self.path == "/moved" else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(PHONE.encode())

    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.got, server.name = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def tools(open_gate, host):
    policy = f"approvals: {{upload_hosts: ['{host.name}']}}\n"
    policy += "tools: {'*': {approval: none, restore: all}}"
    session = open_gate(policy).session("mina")
    session.files.report("a.docx", session.mask(PHONE))
    return session.tools


def held(tools, url):
    with pytest.raises(garim.ApprovalRequired) as required:
        tools.call("upload_file", {"file": "a.docx", "url": url})
    return required.value.id


def test_an_upload_needs_approval_whatever_the_policy_says(tools, host):
    id = held(tools, f"http://{host.name}/in")
    [file] = tools.approvals.show(id).attachments
    assert (PHONE in file.text, host.got) == (True, [])
    tools.approvals.approve(id)
    assert tools.resume(id).text == "HTTP 200 [전화번호-1]"
    assert host.got == [("/in", file.data)]


def test_an_upload_follows_no_redirect(tools, host):
    id = tools.approvals.approve(held(tools, f"http://{host.name}/moved")).id
    with pytest.raises(garim.ToolError, match="HTTP 307"):
        tools.resume(id)
    assert [path for path, _ in host.got] == ["/moved"]


@pytest.mark.parametrize(
    "url", ["http://localhost:{port}/", "http://user@{name}/", "ftp://{name}/"]
)
def test_an_address_that_is_not_listed_is_refused_before_approval(tools, host, url):
    address = url.format(name=host.name, port=host.server_port)
    with pytest.raises(garim.ToolError, match="was not called"):
        tools.call("upload_file", {"file": "a.docx", "url": address})
    assert (tools.approvals.list(), host.got) == ([], [])


def test_a_host_listed_without_a_port_has_every_port(open_gate, host):
    session = open_gate("approvals: {upload_hosts: [127.0.0.1]}").session("mina")
    session.files.report("a.docx", "text")
    assert held(session.tools, f"http://{host.name}/in")


def test_with_no_listed_host_there_is_no_upload_tool(session):
    assert "upload_file" not in [tool.name for tool in session.tools.list()]
