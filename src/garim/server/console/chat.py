"""The assistant's pages."""

from functools import partial
from typing import get_args

from markupsafe import Markup, escape
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from garim.assistant import SCRIPTED_MODEL
from garim.gate.conversations.assistants import Offer, offers
from garim.gate.conversations.dialogue import Dialogue
from garim.gate.conversations.messages import Upload
from garim.gate.conversations.reading import Reading, listed
from garim.gate.conversations.transcript import PAGE_TURNS, Lock, Transcript
from garim.gate.people import everyone, name_of
from garim.server.console.answering import Answering
from garim.server.console.markup import Chip, markdown, plain
from garim.server.console.routing import Page
from garim.server.console.visit import Visit

_RECENT = 12
_LISTED = 500


def show_start(visit: Visit) -> Response:
    offered = offers(visit.caller)
    name = visit.request.query_params.get("assistant", next(iter(offered), None))
    if offered and name not in offered:
        raise HTTPException(404)
    offer = offered.get(name or "")
    return _render(visit, "chat_start.html", offer, offers=list(offered.values()))


def show_all(visit: Visit) -> Response:
    own, shared = listed(visit.caller, _LISTED)
    return _render(visit, "chat_all.html", None, own=own, shared=shared)


def show(visit: Visit, as_model: bool) -> Response:
    reading = _reading(visit)
    transcript, chip = Transcript(reading, visit.number("before")), _chips(visit)
    return _render(
        visit,
        "chat_model.html" if as_model else "chat.html",
        offers(reading.owner).get(reading.heading.assistant),
        reading=reading,
        transcript=transcript,
        page_turns=PAGE_TURNS,
        turns=transcript.seen(as_model),
        plain=partial(plain, chip=chip),
        markdown=partial(markdown, chip=chip),
    )


def show_sharing(visit: Visit) -> Response:
    reading = _reading(visit)
    viewers = reading.viewers()
    others = [person for person in everyone(visit.gate) if person.id != reading.heading.owner]
    others.sort(key=lambda person: person.id not in viewers)
    return _render(visit, "chat_share.html", None, reading=reading, others=others, viewers=viewers)


def start(visit: Visit) -> Response:
    arguments = {
        name.removeprefix("record."): visit.field(name).strip()
        for name in visit.form
        if name.startswith("record.") and visit.field(name).strip()
    }
    text, uploads = _message(visit)
    dialogue = Dialogue.start(visit.caller, visit.field("assistant"), text, uploads, arguments)
    return Answering(visit, dialogue)


def go_on(visit: Visit) -> Response:
    return Answering(visit, Dialogue.resume(_reading(visit), *_message(visit)))


def reveal(visit: Visit) -> Response:
    transcript = Transcript(_reading(visit), visit.number("before"))
    return JSONResponse(transcript.reveal(visit.fields("token")))


def download(visit: Visit) -> Response:
    file = _reading(visit).file(visit.request.path_params["number"])
    return visit.download(file.name, file.data)


def send_approved(visit: Visit) -> Response:
    reading = _reading(visit)
    reading.send_approved()
    return visit.redirect(f"/chat/{reading.heading.id}")


def share(visit: Visit) -> Response:
    reading = _reading(visit)
    reading.share(visit.fields("viewer"))
    return visit.redirect(f"/chat/{reading.heading.id}", "chat.share_done")


def delete(visit: Visit) -> Response:
    _reading(visit).delete()
    return visit.redirect("/chat", "chat.delete_done")


def _reading(visit: Visit) -> Reading:
    return Reading.open(visit.caller, visit.request.path_params["id"])


def _message(visit: Visit) -> tuple[str, list[Upload]]:
    files = [f for f in visit.form.getlist("file") if isinstance(f, UploadFile) and f.filename]
    # A browser sends every line break as CRLF.
    text = visit.field("text").replace("\r\n", "\n")
    return text, [Upload(file.filename or "", file.file.read()) for file in files]


def _chips(visit: Visit) -> Chip:
    titles = {lock: escape(visit.t(f"chat.token_{lock}")) for lock in get_args(Lock.__value__)}

    def chip(token: str, lock: Lock) -> Markup:
        text, title = escape(token), titles[lock]
        if lock != "openable":
            return Markup(f'<span class="token {lock}" title="{title}">{text}</span>')
        return Markup(f'<button class="token" data-token="{text}" title="{title}">{text}</button>')

    return chip


def _render(visit: Visit, template: str, offer: Offer | None, **context: object) -> Response:
    scripted = bool(offer and offer.route and offer.route.provider_name == SCRIPTED_MODEL)
    frame = {"recent": listed(visit.caller, _RECENT), "name_of": partial(name_of, visit.gate)}
    return visit.render(template, 200, offer=offer, scripted=scripted, **frame, **context)


PAGES = [
    Page("GET /", lambda visit: visit.redirect("/chat"), "user"),
    Page("GET /chat", show_start, "user"),
    Page("POST /chat", start, "user"),
    Page("GET /chat/all", show_all, "user"),
    Page("GET /chat/{id}", partial(show, as_model=False), "user"),
    Page("GET /chat/{id}/model", partial(show, as_model=True), "user"),
    Page("POST /chat/{id}", go_on, "user"),
    Page("POST /chat/{id}/reveal", reveal, "user"),
    Page("POST /chat/{id}/files/{number:int}", download, "user"),
    Page("POST /chat/{id}/send", send_approved, "user"),
    Page("GET /chat/{id}/share", show_sharing, "user"),
    Page("POST /chat/{id}/share", share, "user"),
    Page("POST /chat/{id}/delete", delete, "user"),
]
