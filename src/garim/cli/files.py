"""`garim mask`, `garim release` and `garim scan`."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

import typer
lazy from rich.console import Console
lazy from rich.progress import Progress as Bar

from garim.cli.options import Config, Conversation, User, open_operator, open_session
from garim.errors import InputRefused
from garim.formats.encoding import NOT_TEXT, decoded
from garim.formats.known import DOCUMENTS, HEAD_BYTES, identify
lazy from garim.cli.spans import add_spans
lazy from garim.gate.exit import release_answer
lazy from garim.gate.files import Files, Outcome, Stream
lazy from garim.gate.files.held import refusals
lazy from garim.gate.files.outcome import outcome_of
lazy from garim.gate.files.sources import Progress, Source
lazy from garim.gate.files.staging import staging

File = Annotated[
    Path | None,
    typer.Argument(help="A file or a folder.", show_default="standard input", metavar="FILE"),
]
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A file, or a folder in which names are rewritten too.",
        show_default="standard output",
    ),
]
Extension = Annotated[
    str | None,
    typer.Option("--as", metavar="EXT", help="Read standard input as this format, such as csv."),
]
Skip = Annotated[
    bool,
    typer.Option("--skip-unreadable", help="Leave out a folder's files that would be refused."),
]


def mask(
    file: File = None,
    output: Output = None,
    text: Annotated[bool, typer.Option("--text", help="Give any format as plain text.")] = False,
    extension: Extension = None,
    skip_unreadable: Skip = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Replace the personal values in text, a file or a folder by tokens."""
    if text and skip_unreadable:
        raise typer.BadParameter("it does not go with --text", param_hint="--skip-unreadable")
    source = _source(file, extension)
    with open_session(config, user, conversation) as session:
        if isinstance(source, str):
            _write_text(session.mask(source).text, output)
        elif text:
            with _progress() as progress:
                masked = session.files.text(source, progress=progress)
            _write_text(masked.text, output)
        else:
            _write_files(
                source,
                output,
                lambda target, progress: session.files.mask(
                    source, target, skip_unreadable=skip_unreadable, progress=progress
                ),
            )


def release(
    file: File = None,
    output: Output = None,
    viewer: Annotated[
        str | None, typer.Option(help="Whose rights apply.", show_default="the user's")
    ] = None,
    extension: Extension = None,
    skip_unreadable: Skip = False,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """Restore the tokens that the viewer may see, and mask the raw values that they may not."""
    source = _source(file, extension)
    with open_session(config, user, conversation) as session:
        if isinstance(source, str):
            answer, exit = release_answer(session.caller, source, viewer)
            _write_text(answer, output)
            _tell(*outcome_of(exit).notes)
        else:
            _write_files(
                source,
                output,
                lambda target, progress: session.files.release(
                    source, target, viewer, skip_unreadable=skip_unreadable, progress=progress
                ),
            )


def scan(
    file: File = None,
    jsonl: Annotated[
        bool,
        typer.Option("--jsonl", help='Read one {"text": ...} a line, and add "spans" to each.'),
    ] = False,
    values: Annotated[bool, typer.Option("--values", help="Print the values too.")] = False,
    extension: Extension = None,
    config: Config = None,
    user: User = None,
    conversation: Conversation = None,
) -> None:
    """List where personal values are, and their kinds. Nothing is changed or stored."""
    if jsonl and (values or extension):
        raise typer.BadParameter("it goes with neither --values nor --as", param_hint="--jsonl")
    if jsonl:
        add_spans(_read(file), config, user)
        return
    source = _source(file, extension)
    if isinstance(source, str):
        source = Stream(io.BytesIO(source.encode()))
    with open_operator(config, user, conversation) as caller, _progress() as progress:
        findings, refused, pictures = Files(caller).scan(source, progress=progress)
    for place, kind, value in findings:
        print(*(_one_line(it) for it in (place, kind, value)[: 2 + values]), sep="\t")
    _tell(f"found {_counted(Counter(finding.kind for finding in findings))}")
    if pictures:
        _tell(f"{pictures} picture(s) were not checked")
    if refused:
        _tell(*refused)
        raise typer.Exit(1)


def _source(file: Path | None, extension: str | None) -> Source | str:
    """Return the file to read, or the text that was typed or piped."""
    if file is not None and not _is_input(file) and not file.is_fifo():
        if extension:
            raise typer.BadParameter("it goes with standard input", param_hint="--as")
        return file
    data = None if extension and not file else _read(file)
    if data is not None and not extension and _is_text("", data):
        return _decoded(data)
    name = f"input.{extension.lstrip('.')}" if extension else ""
    return Stream(sys.stdin.buffer if data is None else io.BytesIO(data), name)


def _is_input(file: Path) -> bool:
    return str(file) in ("-", "/dev/stdin")


def _read(file: Path | None) -> bytes:
    if file is None or _is_input(file):
        if sys.stdin.isatty():
            _tell("reading standard input; end it with Ctrl-D")
        return sys.stdin.buffer.read()
    try:
        return file.read_bytes()
    except OSError as error:
        reason = error.strerror
    raise InputRefused(f"the file cannot be read: {reason}")


def _is_text(name: str, data: bytes) -> bool:
    found = identify(name, data[:HEAD_BYTES])
    return found is not None and found.textual


def _decoded(data: bytes) -> str:
    with suppress(UnicodeError):
        return decoded(data)
    raise InputRefused(f"the input {NOT_TEXT}")


def _write_text(text: str, output: str | None) -> None:
    if output in (None, "-"):
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    with refusals(), staging(str(output)) as staged:
        with staged.file(lambda: "output.txt") as out:
            out.write(text.encode())
        staged.publish()


def _write_files(
    source: Source,
    output: str | None,
    write: Callable[[str | IO[bytes], Progress | None], Outcome],
) -> None:
    to_stdout = output in (None, "-")
    if to_stdout and isinstance(source, Path) and source.is_dir():
        raise typer.BadParameter("a folder needs a folder to go into", param_hint="-o")
    if not to_stdout and isinstance(source, Path) and source.is_file():
        _check_extension(source, str(output))
    screen = io.BytesIO() if to_stdout and sys.stdout.isatty() else None
    with _progress() as progress:
        outcome = write((screen or sys.stdout.buffer) if to_stdout else str(output), progress)
    if screen:
        if not _is_text("", screen.getvalue()):
            raise typer.BadParameter("the result is not text; name a file", param_hint="-o")
        _write_text(_decoded(screen.getvalue()), None)
    summary = [f"masked {_counted(outcome.masked)}"] if outcome.masked else []
    summary += [f"restored {_counted(outcome.restored)}"] if outcome.restored else []
    if not to_stdout:
        _tell(f"{len(outcome.paths) or 1} file(s) written; {'; '.join(summary) or 'no change'}")
    _tell(*outcome.notes)


def _check_extension(source: Path, output: str) -> None:
    """A workbook written as `out.csv` would be opened as the wrong thing."""
    given, asked = source.suffix.lower(), Path(output).suffix.lower()
    into_folder = output.endswith("/") or Path(output).is_dir()
    if given and asked and given != asked and not into_folder and DOCUMENTS & {given, asked}:
        mend = f"the result keeps its format, so name a {given} file"
        raise typer.BadParameter(mend, param_hint="-o")


@contextmanager
def _progress() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {kind}" for kind, number in counts.items()) or "nothing"


def _one_line(text: str) -> str:
    """A file's text must not move the terminal's cursor, or add a line of its own."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
