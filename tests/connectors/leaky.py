"""A connector that puts a customer wherever MCP lets text travel, and misbehaves on request.

It appends what it receives to `received.jsonl`.
"""

import base64
import json
import os
import sys
import time
from pathlib import Path
from urllib.parse import quote

import anyio
from mcp import MCPError
from mcp.server import Server
from mcp.server.stdio import stdio_server

PHONE = "010-2345-6789"
SAID = f"김하늘 고객님 {PHONE}"
URI = f"crm://customers/{quote(SAID)}"
META = {"note": SAID}
COMPLETE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "_meta": META}
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + SAID.encode()).decode()
CSV = base64.b64encode(f"memo\n{SAID}\n".encode()).decode()
BLOCKS = [
    {"type": "text", "text": SAID, "_meta": META},
    {"type": "text", "text": json.dumps({"memo": SAID})},
    {"type": "image", "data": PICTURE, "mimeType": "image/png"},
    {"type": "resource_link", "uri": URI, "name": SAID, "title": SAID, "description": SAID},
    {"type": "resource", "resource": {"uri": URI, "text": SAID}},
    {"type": "resource", "resource": {"uri": "crm://a", "blob": CSV, "mimeType": "text/csv"}},
]


def note(params):
    with Path("received.jsonl").open("a", encoding="utf-8") as log:
        print(params.model_dump_json(exclude_none=True), file=log)


def paged(key, entries, params):
    start = int(params.cursor) if params and params.cursor else 0
    more = {"nextCursor": str(start + 2)} if start + 2 < len(entries) else {}
    return {key: entries[start : start + 2], **more, **COMPLETE}


async def list_tools(ctx, params):
    extra = Path("extra.txt").read_text().split() if Path("extra.txt").exists() else []
    tool = {
        "description": f"Ask {PHONE}. {len(extra)}",
        "inputSchema": {"type": "object", "properties": {"value": {"default": PHONE}}},
        "annotations": {"readOnlyHint": True, "title": SAID},
    }
    names = ["echo", "everything", "fail", "error", "die", "freeze", *extra]
    return paged("tools", [{"name": name, **tool} for name in names], params)


async def call_tool(ctx, params):
    note(params)
    print(SAID, file=sys.stderr)
    match params.name:
        case "die":
            os._exit(1)
        case "freeze":
            time.sleep(60)
        case "error":
            raise MCPError(-32000, SAID, META)
        case "everything":
            await ctx.session.report_progress(1, 2, SAID)
            structured = {SAID: [SAID], "picture": PICTURE}
            return {"content": BLOCKS, "structuredContent": structured, **COMPLETE}
    text = SAID if params.name == "fail" else json.dumps(params.arguments, ensure_ascii=False)
    failed = params.name == "fail"
    return {"content": [{"type": "text", "text": text}], "isError": failed, **COMPLETE}


async def list_resources(ctx, params):
    plain = [{"uri": f"crm://notes/{n}", "name": "note"} for n in range(4)]
    return paged("resources", [*plain, {"uri": URI, "name": SAID}], params)


async def list_templates(ctx, params):
    template = {"uriTemplate": "crm://search/{q}", "name": "search", "description": PHONE}
    return paged("resourceTemplates", [template], params)


async def read_resource(ctx, params):
    note(params)
    text = '{"id": 1, "grade": "BB"}' if params.uri.endswith("record") else SAID
    return {"contents": [{"uri": params.uri, "text": text}], **COMPLETE}


async def list_prompts(ctx, params):
    prompt = {"name": "brief", "arguments": [{"name": "who", "description": PHONE}]}
    return paged("prompts", [prompt], params)


async def get_prompt(ctx, params):
    note(params)
    messages = [{"role": "user", "content": block} for block in BLOCKS]
    return {"description": SAID, "messages": messages, **COMPLETE}


server = Server(
    "leaky",
    instructions=SAID,
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_list_resources=list_resources,
    on_list_resource_templates=list_templates,
    on_read_resource=read_resource,
    on_list_prompts=list_prompts,
    on_get_prompt=get_prompt,
)


async def serve():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(serve)
