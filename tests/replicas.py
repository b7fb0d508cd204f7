"""Real `garim serve` processes, between a recording provider and a recording connector."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2

from garim.drill.stand_ins import StandIns
from garim.store import audit_search
from tests.provider import recording
from tests.serving import key_for

CHAT = "/v1/chat/completions"
SECONDS = 60
"""The longest wait for anything, on a machine that is busy with other tests."""


class Refused(Exception):
    """The server answered, and said no."""


def until(condition):
    """Return the first true answer. A refusal counts as not yet."""
    deadline = time.monotonic() + SECONDS
    while True:
        try:
            if answer := condition():
                return answer
        except Refused:
            pass
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def chat(text, **more):
    return {"model": "m", "messages": [{"role": "user", "content": text}], **more}


def pieces_of(lines):
    """Yield a stream's text, and refuse one that does not end as a whole one does."""
    for line in lines:
        if line == "data: [DONE]":
            return
        if line.startswith("data: {"):
            event = json.loads(line.removeprefix("data: "))
            if "error" in event:
                raise Refused(event["error"]["message"])
            yield from (choice["delta"].get("content") or "" for choice in event["choices"])
    raise Refused("the stream was cut")


class Replica:
    """One process, and a client of it. A restart keeps the port."""

    def __init__(self, policy, key):
        self.policy, self.url, self.log = policy, "http://127.0.0.1:0", []
        self.http = httpx2.Client(
            headers={"authorization": f"Bearer {key}"}, verify=False, timeout=SECONDS
        )

    def launch(self):
        port = self.url.rpartition(":")[2]
        words = [sys.executable, "-m", "garim", "serve", "--port", port, "--config", self.policy]
        self.process = subprocess.Popen(words, stderr=subprocess.PIPE, encoding="utf-8")
        self._reader = threading.Thread(target=self.log.extend, args=(self.process.stderr,))

    def await_ready(self):
        for line in self.process.stderr:
            if "listening on" in line:
                self.url = line.split()[-1]
                break
            self.log.append(line)
        self._reader.start()
        assert self.process.poll() is None, self.log
        assert self.is_healthy()

    def start(self):
        self.launch()
        self.await_ready()

    def stop(self, by=signal.SIGTERM):
        self.process.send_signal(by)
        status = self.process.wait(SECONDS)
        if self._reader.ident:
            self._reader.join()
        self.process.stderr.close()
        return status

    def is_healthy(self):
        return self.http.get(f"{self.url}/healthz").status_code == 200

    def memory(self, field):
        """Return a figure of the kernel's, such as `VmHWM`, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", status)[1])

    @contextmanager
    def stream(self, text, conversation="c1"):
        """Send `text` through the proxy, and yield the pieces of the answer as they come."""
        headers = {"x-garim-conversation": conversation}
        body = chat(text, stream=True)
        with self.http.stream("POST", self.url + CHAT, json=body, headers=headers) as response:
            if response.is_error:
                raise Refused(response.status_code, response.read().decode())
            yield pieces_of(response.iter_lines())

    def ask(self, text, conversation="c1"):
        with self.stream(text, conversation) as pieces:
            return "".join(pieces)

    def mail(self, body, conversation="c1"):
        """Call the connector through `/mcp`. Return the approval's id if it is held, else None."""
        params = {"name": "mail__send", "arguments": {"body": body}}
        response = self.http.post(
            f"{self.url}/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={"accept": "application/json", "x-garim-conversation": conversation},
        )
        result = response.json().get("result", {"isError": True})
        held = result.get("structuredContent", {}).get("approval_id")
        if result.get("isError") and not held:
            raise Refused(response.status_code, response.text)
        return held


class Deployment:
    """A policy and its far ends. `gate` is the test's own, to approve with and to look."""

    def __init__(self, stack, open_gate, policy):
        self._stack = stack
        self.provider = stack.enter_context(recording())
        self.connector = stack.enter_context(closing(StandIns()))
        self.gate = open_gate(
            f"models: {{m: {{base_url: '{self.provider.url}'}}}}\n"
            f"connectors: {{mail: {{url: '{self.connector.add_connector(['send', 'note'])}'}}}}\n"
            + policy
        )
        self._key = key_for(self.gate, "mina")

    def serve(self, *policies):
        """Start a process for each policy file, all at once."""
        replicas = [Replica(policy, self._key) for policy in policies]
        for replica in replicas:
            replica.launch()
            self._stack.callback(replica.stop, signal.SIGKILL)
            self._stack.enter_context(replica.http)
        for replica in replicas:
            replica.await_ready()
        return replicas

    def approve(self, id):
        self.gate.session("mina").tools.approvals.approve(id)

    @property
    def asked(self):
        """The last message of each request that reached the provider."""
        return [request.json["messages"][-1]["content"] for request in self.provider.requests]

    @property
    def mailed(self):
        return [arguments["body"] for arguments in self.connector.received]

    @property
    def audited(self):
        rows = audit_search.rows(self.gate.store.database, audit_search.Filter())
        return [row.event for row in rows]
