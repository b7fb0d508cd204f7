"""The built-in tool that uploads a file. It always needs approval, and goes to listed hosts."""

import base64
import re
from urllib.parse import urlsplit

from garim.formats.json_values import Json
from garim.gate.caller import Caller
from garim.gate.tools.tool import Reply, Tool, text_block
from garim.policy.console import is_protected
from garim.policy.tools import ToolRule
from garim.sources.upload import upload


def _objection(caller: Caller, arguments: Json) -> str | None:
    file, url = arguments.get("file"), arguments.get("url")
    if not (isinstance(file, str) and isinstance(url, str)) or arguments.keys() - _PARAMETERS:
        return "give file and url as text, and nothing else but method"
    if arguments.get("method", "PUT") not in ("PUT", "POST"):
        return "method is PUT or POST"
    hosts = [host.lower() for host in caller.policy.approvals.upload_hosts]
    try:
        parts = urlsplit(url)
    except ValueError:
        return "url is not a URL"
    # The authority is compared as it is written, so one with a user name never matches.
    authority = parts.netloc.lower()
    listed = authority in hosts or re.sub(r":\d+$", "", authority) in hosts
    if not listed or not url.isprintable() or url != url.strip():
        return f"the URL's host is not one of approvals.upload_hosts: {', '.join(hosts)}"
    if not is_protected(url):
        return "the URL must start with https://"
    return None


def _run(caller: Caller, arguments: Json) -> Reply:
    data = base64.b64decode(arguments["file"])
    state, said = upload(arguments.get("method", "PUT"), arguments["url"], data)
    return Reply([text_block(said)], state=state)


_PARAMETERS = {
    "file": {"type": "string"},
    "url": {"type": "string"},
    "method": {"enum": ["PUT", "POST"], "default": "PUT"},
}

UPLOAD = Tool(
    "upload_file",
    _run,
    "builtin",
    description="Upload a file to an outside address, as the body of the request.",
    input_schema={"type": "object", "properties": _PARAMETERS, "required": ["file", "url"]},
    rule=ToolRule(files={"file": "base64"}),
    place="upload",
    objection=_objection,
)
