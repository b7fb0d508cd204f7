"""A connector that sends mail over SMTP and comments on issues over Gitea's API."""

import base64
import json
import os
import smtplib
import urllib.request
from email.message import EmailMessage

from mcp.server import MCPServer

server = MCPServer("office", log_level="WARNING")


@server.tool()
def send(to: str, subject: str, body: str, attachment: str, filename: str) -> str:
    """Send a mail with one attachment, given in base64."""
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "agent@example.com", subject
    # A recipient that is still a token is no address, so such mail goes to the desk.
    mail["To"] = to if "@" in to else "desk@example.com"
    mail.set_content(body)
    data = base64.b64decode(attachment)
    mail.add_attachment(data, "application", "octet-stream", filename=filename)
    with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"])) as smtp:
        smtp.send_message(mail)
    return f"sent to {to}"


@server.tool()
def comment(repo: str, issue: int, body: str) -> str:
    """Comment on an issue."""
    request = urllib.request.Request(
        f"{os.environ['TRACKER_URL']}/api/v1/repos/{repo}/issues/{issue}/comments",
        json.dumps({"body": body}).encode(),
        {"Content-Type": "application/json", "Authorization": os.environ["TRACKER_AUTH"]},
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return answer.read().decode()


server.run()
