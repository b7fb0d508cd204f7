"""Typed text on its way in, and answers on their way out."""

from urllib.parse import quote

from garim.drill.report import Check, Verdict
from garim.drill.sandbox import Sandbox
from garim.drill.sandbox_policy import Reader
from garim.prompt import build_prompt
from garim.testing import Capture

_PIECE = 3


def drill_typed_text(box: Sandbox) -> None:
    with box.report.check("typed text", "a message, built into a prompt") as check:
        model = Capture()
        model.model(build_prompt(box.session().mask(box.dossier.text(box.dossier.everything))))
        box.entered(check, model.prompts[0], "the model")
        box.facts_survived(check, model.prompts[0], "the model")
        check.note(Verdict.PASS, "every kind hidden; the date and the amount intact")
    for choice, values in box.dossier.unsought.items():
        if values:
            with box.report.check("typed text", ", ".join(values)) as check:
                masked = box.session().mask(box.dossier.text(values))
                allowed = dict.fromkeys(values, choice)
                check.search(box.sought(values), masked.text, "the model", allowed=allowed)
    for name in box.dossier.without_example:
        reason = "the drill could make no value for its regex that is long enough to search for"
        box.report.not_exercised("typed text", f"pattern {name}", reason)


def drill_answers(box: Sandbox) -> None:
    for reader in box.readers:
        with box.report.check("answer", f"read by {reader.name}") as check:
            _answer(box, check, reader)
            seen = ", ".join(kind for kind in box.dossier.values if kind in reader.kinds)
            check.note(Verdict.PASS, f"restored {seen or 'nothing'}")


def _answer(box: Sandbox, check: Check, reader: Reader) -> None:
    dossier, session, name = box.dossier, box.session(), reader.name
    planted = box.issued(session)
    answer = dossier.text(planted.tokens)
    box.left(check, session.release(answer, name), name, reader.kinds)

    pieces = [answer[at : at + _PIECE] for at in range(0, len(answer), _PIECE)]
    streamed = "".join(session.release_stream(pieces, name))
    box.left(check, streamed, f"{name} in a stream", reader.kinds)

    for speaker, values in ((session, dossier.values), (box.session(), dossier.known_on_sight)):
        released = speaker.release(dossier.text(values), name)
        check.search(planted, released, f"{name} as the model wrote it", entitled=reader.kinds)

    links = [
        f"![](https://example.com/{quote(k)}?q={token})" for k, token in planted.tokens.items()
    ]
    check.search(planted, session.release("\n".join(links), name), f"{name} inside a URL")
    check.search(planted, box.session().release(answer, name), "another conversation")
