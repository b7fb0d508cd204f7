"""What the gate keeps and says of itself: the log, refusals, the audit and the store's files."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from garim.drill.documents import contents
from garim.drill.report import Verdict
from garim.drill.sandbox import Sandbox
from garim.store import audit_search
from garim.store.audit_verify import verify


class _Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(f"{self.format(record)} {getattr(record, 'fields', '')}".strip())


@contextmanager
def kept_log() -> Iterator[list[str]]:
    """Take the log off the terminal and keep it, with Garim's own lines at every level."""
    handler, own = _Lines(), logging.getLogger("garim")
    level = own.level
    own.setLevel(logging.DEBUG)
    try:
        with mock.patch.object(logging.root, "handlers", [handler]):
            yield handler.lines
    finally:
        own.setLevel(level)


def drill_records(box: Sandbox, log: list[str]) -> None:
    """Search for every value that any check has planted. It comes last."""
    _provoke_refusals(box)
    report, store = box.report, box.gate.store
    values = dict(box.dossier.everything)
    for mirror in box.mirrors:
        for column in mirror.columns:
            values |= {f"{mirror.name}: {label}": it for label, it in column.values.items()}
    planted = box.sought(values)
    for subject, lines in (("the log", log), ("refusals", report.refusals)):
        with report.check("logs", subject) as check:
            check.search(planted, "\n".join(dict.fromkeys(lines)), subject)
            check.note(Verdict.PASS, f"{len(lines)} lines searched")
    with report.check("audit", "every row") as check:
        rows = list(audit_search.rows(store.database, audit_search.Filter()))
        events = (f"{it.event.path} {it.event.action} {it.event.detail}" for it in rows)
        check.search(planted, "\n".join(dict.fromkeys(events)), "the audit")
        check.require(bool(rows), "nothing was recorded")
        for problem in verify(store.audit).problems:
            check.note(Verdict.FAULT, problem)
        check.note(Verdict.PASS, f"{len(rows)} rows searched, and the chain verifies")
    with report.check("audit", "the store's files on disk") as check:
        files = [file for file in box.gate.policy.data_folder.rglob("*") if file.is_file()]
        for file in files:
            check.search(planted, [contents(file.read_bytes())], f"the store's {file.suffix} file")
        check.note(Verdict.PASS, f"{len(files)} files searched")


def _provoke_refusals(box: Sandbox) -> None:
    """Errors are where values get quoted."""
    session, text = box.session(), box.dossier.text(box.dossier.values)
    literals = ", ".join(
        "'" + value.replace("'", "") + "'" for value in box.dossier.values.values()
    )
    for mirror in box.mirrors:
        for sql in (f"SELECT 1 FROM missing WHERE a IN ({literals})", f"SELECT {literals} FROM ("):
            box.refuses(session.query, mirror.name, sql)
    box.refuses(session.release, text, box.dossier.values["person"])
    box.refuses(session.tools.call, box.dossier.values["phone"], {"body": text})
