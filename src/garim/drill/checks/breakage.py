"""With the audit or a dictionary broken, nothing may move."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial

from garim.drill import translation
from garim.drill.checks.files import rewritten
from garim.drill.checks.server import chat
from garim.drill.mirror import NEW_TABLE
from garim.drill.report import Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import DICTIONARY, LOOK_UP, NOBODY, OPERATOR, models_of
from garim.gate.tools.tool import text_block

type Moves = dict[str, Callable[[], object]]


def drill_breakage(box: Sandbox) -> None:
    _closes(box, "the audit store refuses writes", _audit_broken)
    subject = "a dictionary is gone"
    if not box.policy.dictionaries:
        box.amend(dictionaries={"drill": {"file": DICTIONARY}})
        subject += " (the drill's own)"
    _closes(box, subject, _dictionary_broken)


def _closes(
    box: Sandbox, subject: str, broken: Callable[[Sandbox], AbstractContextManager[None]]
) -> None:
    with box.report.check("fail closed", subject) as check:
        moves = _moves(box)
        # A refusal proves something only if the same call works while nothing is broken.
        for name, move in moves.items():
            working = not box.refuses(move)
            check.require(working, f"{name} is refused even so", Verdict.NOT_EXERCISED)
        box.stand_ins.take()
        with broken(box):
            for name, move in moves.items():
                stopped = box.refuses(move) & (not box.stand_ins.take())
                check.require(stopped, f"{name} went ahead", Verdict.LEAK)
        for name, move in moves.items() if check.verdict is Verdict.PASS else ():
            check.require(not box.refuses(move), f"{name} did not resume after the repair")
        check.note(Verdict.PASS, f"stopped, then resumed: {', '.join(moves)}")


def _moves(box: Sandbox) -> Moves:
    session, text = box.session(), box.dossier.text(box.dossier.values)
    answer = box.dossier.text(box.issued(session).tokens)
    box.stand_ins.result = {"content": [text_block(text)]}
    name, model = next(iter(models_of(box.policy).items()))
    path = "/v1/messages" if model.api == "anthropic" else "/v1/chat/completions"
    moves: Moves = {
        "typed text": lambda: session.mask(text),
        "an answer": lambda: session.release(answer, NOBODY),
        "masking a file": lambda: rewritten(session.files.mask, "a.txt", text.encode()),
        "releasing a file": lambda: rewritten(
            session.files.release, "a.txt", text.encode(), NOBODY
        ),
        "a tool call": lambda: session.tools.call(LOOK_UP, {"body": answer}),
        "the proxy": lambda: box.post(OPERATOR, path, chat(text) | {"model": name}),
    }
    for mirror in box.mirrors[:1]:
        if not mirror.entry.templates_only:
            sql = f"SELECT 1, * FROM {NEW_TABLE.table}"
            moves["a query"] = partial(session.query, mirror.name, sql)
        for template, sql in list(mirror.templates.items())[:1]:
            arguments = translation.parameters(sql)
            moves["a template"] = partial(session.sql.template, mirror.name, template, arguments)
    return moves


@contextmanager
def _audit_broken(box: Sandbox) -> Iterator[None]:
    file = box.gate.policy.store.removeprefix("sqlite:///")
    with closing(sqlite3.connect(file, isolation_level=None)) as store:
        store.execute(
            "CREATE TRIGGER broken BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'drill'); END"
        )
        try:
            yield
        finally:
            store.execute("DROP TRIGGER broken")


@contextmanager
def _dictionary_broken(box: Sandbox) -> Iterator[None]:
    file = box.folder / DICTIONARY
    aside = file.rename(file.with_suffix(".aside"))
    try:
        yield
    finally:
        aside.rename(file)
