"""What `garim serve --demo` adds to the demo's data: a scripted model, a mail tool and logins."""

import base64
import secrets
import sys
from email.message import EmailMessage
from importlib.resources import files
from pathlib import Path

from garim.assistant import SCRIPTED_MODEL
from garim.demo.provider import ScriptedProvider
from garim.errors import PolicyError
from garim.gate.accounts import Accounts
from garim.gate.gate import Gate
from garim.policy.editing import edited


def prepare(gate: Gate) -> None:
    """Set the demo's gate up, and say how to log in. The password is new on every start."""
    furnish(gate)
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    for user in gate.policy.users:
        Accounts(gate, via="cli").set_password(user, password)
    print(
        f"\nOpen {gate.address} and log in with the password  {password}  as\n"
        "  mina   a manager, who may open tokens and approve mail\n"
        "  joon   staff, who sees tokens alone\n"
        "  admin  who edits rules and reads the audit, and may open nothing\n"
        "The data is made up, the model follows a script, and no mail leaves this machine.\n",
        file=sys.stderr,
    )


def furnish(gate: Gate) -> None:
    """Add the model, the assistants and the mail tool to the demo's own copy of the policy."""
    assert gate.file
    provider = gate.resource(ScriptedProvider, ScriptedProvider)
    added = files(__package__).joinpath("console.yaml").read_text("utf-8")
    model = {"base_url": provider.url, "model": SCRIPTED_MODEL}
    policy = edited(f"{gate.policy_text}{added}", ("models", "demo"), model)
    gate.file.write_text(policy, "utf-8")
    if not gate.reload():
        raise PolicyError(str(gate.policy_problem))
    _add_mail(gate, gate.file.with_name("outbox"))


def _add_mail(gate: Gate, outbox: Path) -> None:
    def send_mail(to: str, subject: str, body: str, attachment: str | None = None) -> str:
        """Send a mail, with an Excel report attached if one is named."""
        mail = EmailMessage()
        mail["To"], mail["Subject"] = to, subject
        mail.set_content(body)
        if attachment:
            data = base64.b64decode(attachment)
            mail.add_attachment(data, "application", "octet-stream", filename="report.xlsx")
        outbox.mkdir(exist_ok=True)
        file = outbox / f"{secrets.token_hex(4)}.eml"
        file.write_bytes(bytes(mail))
        print(f"The demo's mail was written to {file}", file=sys.stderr)
        return f"Delivered to {to}"

    gate.tool(send_mail, files={"attachment": "base64"})
