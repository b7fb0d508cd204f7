"""`garim approvals`: see what a held call would send, and decide on it."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from garim.cli.options import Config, Conversation, User, open_session
from garim.errors import AccessDenied, ApprovalError, FileRefused
lazy from garim.gate.tools import Approval, Approvals, Preview

app = typer.Typer(no_args_is_help=True, help="List, approve and reject held tool calls.")

Id = Annotated[str, typer.Argument(metavar="ID", help="As the held call answered.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Reason = Annotated[str, typer.Option(help="Kept with the decision, masked.")]


@app.command("list")
def list_(
    as_json: AsJson = False,
    every: Annotated[bool, typer.Option("--all", help="Decided and expired ones too.")] = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """List the calls that the user made or may decide on, with what each would send."""
    with open_session(config, user, None, needs_policy=True) as session:
        approvals = session.tools.approvals
        found = [
            (each, _preview(approvals, each.id))
            for each in approvals.list(None if every else ("pending",), limit=sys.maxsize)
            if conversation in (None, each.conversation)
        ]
    if as_json:
        print(json.dumps([_as_json(*each) for each in found], ensure_ascii=False, indent=2))
    elif not found:
        print("nothing awaits this user's approval", file=sys.stderr)
    else:
        for each in found:
            _print(*each, whole_files=False)


@app.command()
def show(
    id: Id,
    as_json: AsJson = False,
    save: Annotated[Path | None, typer.Option(help="A folder to write its files into.")] = None,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Show exactly what a held call would send, with the text of its files."""
    with open_session(config, user, conversation, needs_policy=True) as session:
        preview = session.tools.approvals.show(id)
    if as_json:
        print(json.dumps(_as_json(preview.approval, preview), ensure_ascii=False, indent=2))
    else:
        _print(preview.approval, preview)
    if save:
        _save(preview, save)


@app.command()
def approve(
    id: Id,
    reason: Reason = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Approve a held call. It is sent when its caller repeats it."""
    with open_session(config, user, conversation, needs_policy=True) as session:
        approvals = session.tools.approvals
        if not yes and sys.stdin.isatty() and sys.stdout.isatty() and approvals.get(id).may_decide:
            preview = approvals.show(id)
            _print(preview.approval, preview)
            typer.confirm("Send exactly this?", abort=True)
        approvals.approve(id, reason)
    print(f"approved {id}; it is sent when the same call is made again")


@app.command()
def reject(
    id: Id,
    reason: Reason = "",
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Reject a held call, or withdraw an approved one that has not been sent."""
    with open_session(config, user, conversation, needs_policy=True) as session:
        session.tools.approvals.reject(id, reason)
    print(f"rejected {id}; nothing is sent")


def _preview(approvals: Approvals, id: str) -> Preview | str:
    """Return the call, or why it cannot be shown."""
    try:
        return approvals.show(id)
    except (AccessDenied, ApprovalError) as refusal:
        return str(refusal)


def _as_json(approval: Approval, preview: Preview | str) -> dict[str, Any]:
    described: dict[str, Any] = vars(approval) | {"kinds": sorted(approval.kinds)}
    described |= {k: v.isoformat() for k, v in described.items() if k.endswith("_at") and v}
    if isinstance(preview, str):
        return described | {"arguments": None, "withheld": preview}
    return described | {
        "destination": preview.destination,
        "arguments": preview.arguments,
        "unrestored": preview.unrestored,
        "repeats": preview.repeats,
        "files": [
            {"name": file.name, "bytes": len(file.data), "sha256": file.sha256, "text": file.text}
            for file in preview.attachments
        ],
    }


def _print(approval: Approval, preview: Preview | str, whole_files: bool = True) -> None:
    expires = f"{approval.expires_at.astimezone():%Y-%m-%d %H:%M}"
    typer.secho(f"{approval.id}  {_line(approval.tool)}  {approval.state}", bold=True)
    typer.echo(f"  from {_line(approval.owner)}, until {expires}")
    if isinstance(preview, str):
        typer.echo(f"  {preview}\n")
        return
    typer.echo(f"  goes to {_line(preview.destination)}")
    colours = {"restored": "green", "unrestored": "yellow", "": None}
    for path, pieces in preview.fields:
        value = "".join(typer.style(_block(p.text), fg=colours[p.mark]) for p in pieces)
        typer.echo(f"  {_line(path)}: {value}")
    for file in preview.attachments:
        typer.echo(f"  file {_line(file.name)}, {len(file.data):,} bytes, sha256 {file.sha256}")
        more = f"read it with: garim approvals show {approval.id}"
        typer.echo(f"    | {_block(file.text.strip())}" if whole_files else f"    {more}")
    if preview.unrestored:
        typer.secho(f"  sent as tokens, unrestored: {' '.join(preview.unrestored)}", fg="yellow")
    if preview.repeats:
        typer.secho(f"  the same call may have gone already, as {preview.repeats}", fg="yellow")
    typer.echo()


def _line(text: str) -> str:
    """Spell out what a terminal would act on or hide, so that the approver sees every character."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _block(text: str) -> str:
    """Mark further lines, so that a value cannot pass for another argument."""
    return "\n    | ".join("\t".join(map(_line, line.split("\t"))) for line in text.split("\n"))


def _save(preview: Preview, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in preview.attachments:
            (target := folder / file.name).touch(mode=0o600, exist_ok=False)
            target.write_bytes(file.data)
    except OSError as error:
        raise FileRefused(f"a file cannot be saved there: {error.strerror}") from None
