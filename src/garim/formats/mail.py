"""E-mail and web archives: headers, every alternative, attachments and their names."""

import base64
import email
import email.policy
import quopri
import re
from collections.abc import Iterator
from email import errors
from email.charset import BASE64, Charset
from email.generator import BytesGenerator
from email.header import Header
from email.message import Message
from email.utils import formataddr, parseaddr, unquote
from typing import IO

from garim.formats.encoding import decoded
from garim.formats.known import split_name
from garim.formats.links import extension_of
from garim.formats.names import Names
from garim.formats.walk import AUTHOR, INCIDENTAL, Walk
from garim.tokens.edits import edited

_ADDRESSES = frozenset({"from", "to", "cc", "bcc", "reply-to", "sender"})
_SHOWN = _ADDRESSES | {"subject", "date"}
_STRUCTURE = frozenset({"mime-version", "content-transfer-encoding"})
_WITH_PARAMETERS = ("content-type", "content-disposition")
_TRANSFER_ENCODINGS = ("", "7bit", "8bit", "binary", "base64", "quoted-printable")
_DAMAGE = (
    errors.NoBoundaryInMultipartDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.MissingHeaderBodySeparatorDefect,
)
"""After one of these, an encoded part would be taken for plain text, and not be read."""
_WIDER = {"ks_c_5601-1987": "cp949", "euc-kr": "cp949", "iso-8859-1": "cp1252"}
_UTF8 = Charset("utf-8")
_UTF8.header_encoding = BASE64
_ADDRESS = re.compile(r"[!-~]+@[A-Za-z0-9.-]+")
_MAILBOX = re.compile(r'((?:"(?:\\.|[^"\\])*+"|\([^()]*+\)|\\.|[^<,;])*+)(?:<([^<>]*+)>)?')
# An address that is a token is written as an empty group, as RFC 6857 downgrades one.
_GROUP = re.compile(r"(=\?utf-8\?b\?[\w+/=]+\?=(?:\s+=\?utf-8\?b\?[\w+/=]+\?=)*) :;")


def rewrite(source: IO[bytes], target: IO[bytes], walk: Walk) -> None:
    data = walk.whole(source)
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_RAW)
    newline = "\r\n" if b"\r\n" in data[:2000] else "\n"
    _Mail(walk).part(message, 0)
    policy = _RAW.clone(linesep=newline)
    BytesGenerator(target, mangle_from_=False, policy=policy).flatten(message)


class _Raw(email.policy.Compat32):
    """Hands headers over, and writes them back, exactly as they were stored."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value

    def fold_binary(self, name: str, value: str) -> bytes:
        lines = self.linesep.join(re.split(r"\r?\n", f"{name}: {value}"))
        return (lines + self.linesep).encode("ascii", "surrogateescape")


_RAW = _Raw()


class _Mail:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._names = Names(walk)

    def part(self, part: Message, depth: int) -> None:
        walk = self._walk
        if depth > 8 * walk.limits.depth:
            raise walk.past("has parts nested too deep", "max_depth")
        if part.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
            raise walk.refusal("is encrypted; save it decrypted")
        name = self._file_name(part)
        self._headers(part)
        part.preamble, part.epilogue = self._loose(part.preamble), self._loose(part.epilogue)
        transfer = _transfer_encoding(part)
        if transfer not in _TRANSFER_ENCODINGS or any(
            isinstance(it, _DAMAGE) for it in part.defects
        ):
            raise walk.refusal("is damaged: the bounds or the encoding of a part are unclear")
        if not part.is_multipart():
            self._body(part, name)
            return
        for inner in part.get_payload():
            assert isinstance(inner, Message)
            if (
                part.get_content_maintype() == "message"
                and transfer == "base64"
                and not inner.keys()
            ):
                # Against the standard, some clients encode a forwarded mail whole.
                new = walk.nested("forwarded.eml", base64.b64decode(str(inner.get_payload())))
                inner.set_payload(base64.encodebytes(new).decode())
            else:
                self.part(inner, depth + 1)

    def _file_name(self, part: Message) -> str | None:
        """Rename an attachment, and return the name that it came with."""
        came = None
        for header, parameter in zip(_WITH_PARAMETERS, ("name", "filename"), strict=True):
            stored = part.get_param(parameter, header=header)
            if isinstance(stored, tuple):
                came = _text(stored[2].encode("latin-1", "surrogateescape"), stored[0], self._walk)
            elif stored:
                came = self._decoded(stored)
            else:
                continue
            if (new := self._names.path(re.sub(r"[/\\]", "_", came))) != came:
                part.set_param(
                    parameter, new, header, charset=None if new.isascii() else "utf-8", replace=True
                )
        if came:
            self._walk.show(f"\n## {self._names.path(came)}\n")
        return came

    def _headers(self, part: Message) -> None:
        headers = []
        for name, stored in part.items():
            key = name.lower()
            if key in _ADDRESSES:
                new, text = self._addresses(stored)
            elif key in _WITH_PARAMETERS:
                new = text = self._parameters(stored)
            elif key in _STRUCTURE:
                new = text = stored
            else:
                old = self._decoded(stored)
                text = self._edited([old], {} if key == "subject" else {0: INCIDENTAL})[0]
                new = stored if text == old else _encoded(text, name)
            if key in _SHOWN:
                self._walk.show(f"{name}: {text}\n")
            headers.append((name, new))
        if not self._walk.passes(part.keys()):
            raise self._walk.refusal("has a personal value in the name of a header")
        for name in set(part.keys()):
            del part[name]
        for name, value in headers:
            part[name] = value

    def _parameters(self, stored: str) -> str:
        """Drop any parameter with something to hide. Those that matter are dealt with apart."""

        def checked(found: re.Match[str]) -> str:
            known = re.fullmatch(r"(?i)boundary|charset|(?:file)?name[*\d]*", found[1])
            passes = known or self._walk.passes([self._decoded(found[2])])
            return found[0] if passes else ""

        return re.sub(r';\s*([^\s=;]+)\s*=\s*("[^"]*"|[^;]*)', checked, stored)

    def _addresses(self, stored: str) -> tuple[str, str]:
        """Return an address header as it is to be stored, and as it reads."""
        people = []
        for at, stretch in enumerate(_GROUP.split(stored)):
            if at % 2:
                name, _, address = self._decoded(stretch).removesuffix(">").rpartition("<")
                people.append((name.strip(), address))
            elif "@" in stretch:
                people += [
                    (self._decoded(name), self._decoded(address))
                    for name, address in _mailboxes(stretch)
                ]
            elif stretch := self._decoded(stretch).strip(" ,"):
                people.append(("", stretch))
        old = [*person for person in people]
        new = self._edited(old, dict.fromkeys(range(0, len(old), 2), AUTHOR))
        people = list(zip(new[::2], new[1::2], strict=True))
        reads = [f"{name} <{address}>" if name else address for name, address in people]
        if new == old and self._walk.editor.passes([self._decoded(stored)], {}):
            return stored, ", ".join(reads)
        written = [
            formataddr((re.sub(r"\s", " ", name), address))
            if _ADDRESS.fullmatch(address) and not re.search(r'[,;<>"()]', address)
            else Header(re.sub(r"\s", " ", text), _UTF8).encode() + " :;"
            for (name, address), text in zip(people, reads, strict=True)
        ]
        return ",\n ".join(written), ", ".join(reads)

    def _body(self, part: Message, name: str | None) -> None:
        if transfer := _transfer_encoding(part):
            stored = part["content-transfer-encoding"]
            if stored.lower() != transfer:  # With a space after it, the name would not be known.
                part.replace_header("content-transfer-encoding", transfer)
        data = part.get_payload(decode=True)
        if not isinstance(data, bytes) or not data.strip():
            return
        if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
            raise self._walk.refusal("has a part whose base64 is damaged")
        media_type = part.get_content_type()
        textual = part.get_content_maintype() in ("text", "multipart", "message")
        if not name or not split_name(name)[1]:
            name = (name or "body") + (
                extension_of(media_type)
                if media_type.startswith("text/") or not textual
                else ".txt"
            )
        charset = part.get_content_charset()
        inline = textual and not part.get_filename()
        if inline:
            data = _text(data, charset, self._walk).encode()
        self._walk.show("\n")
        new = self._walk.nested(name, data)
        if new == data:
            return
        if inline:
            new = re.sub(rb"(?i)(<meta[^>]*charset=[\"']?)[\w-]+", rb"\1utf-8", new)
        if inline or (charset == "us-ascii" and not new.isascii()):
            part.set_param("charset", "utf-8", replace="content-type" in part)
        _set_body(part, new)

    def _decoded(self, stored: str) -> str:
        """Return a header's text: unfolded, with encoded words and raw 8-bit text decoded."""
        text = _text(stored.encode("utf-8", "surrogateescape"), None, self._walk)
        text = re.sub(r"(?i)=\?(?:ks_c_5601-1987|euc-kr)\?", "=?cp949?", re.sub(r"\r?\n", "", text))
        return str(email.policy.default.header_factory("x", text))

    def _loose(self, stored: str | None) -> str | None:
        """Rewrite the text before or after the parts, which no client shows."""
        if not stored or stored.isspace():
            return stored
        old = _text(stored.encode("utf-8", "surrogateescape"), None, self._walk)
        new = self._edited([old])[0]
        return stored if new == old else new.encode().decode("ascii", "surrogateescape")

    def _edited(self, texts: list[str], fields: dict[int, str] | None = None) -> list[str]:
        changes = self._walk.editor.edits(texts, fields or {})
        return [edited(text, changes.get(at, ())) for at, text in enumerate(texts)]


def _mailboxes(header: str) -> Iterator[tuple[str, str]]:
    """Yield each name and address. `getaddresses` gives none at all if one breaks the standard."""
    for words, bracketed in _MAILBOX.findall(re.sub(r"\s+", " ", header)):
        if bracketed:
            yield unquote(words.strip()), bracketed
        elif words := words.strip():
            name, address = parseaddr(words)
            yield (name, address) if "@" in address else ("", words)


def _text(data: bytes, charset: str | None, walk: Walk) -> str:
    try:
        if charset and charset != "us-ascii":
            return data.decode(_WIDER.get(charset.lower(), charset))
        return decoded(data)
    except UnicodeError, LookupError:
        raise walk.refusal("has text that is not in the encoding that it declares") from None


def _encoded(text: str, name: str) -> str:
    text = re.sub(r"[\r\n]+", " ", text)
    return (
        text
        if text.isascii() and "=?" not in text
        else Header(text, _UTF8, header_name=name).encode()
    )


def _transfer_encoding(part: Message) -> str:
    return part.get("content-transfer-encoding", "").strip().lower()


def _set_body(part: Message, data: bytes) -> None:
    transfer = _transfer_encoding(part)
    # A value that began a line with the boundary's dashes would end the part.
    if (
        transfer in ("8bit", "7bit", "")
        and part.get_content_maintype() == "text"
        and not re.search(rb"(?m)^--\S|\0", data)
    ):
        transfer, stored = "8bit", data
    elif transfer == "quoted-printable" and part.get_content_maintype() == "text":
        stored = re.sub(rb"(?m)^--", b"=2D-", quopri.encodestring(data))
    else:
        transfer, stored = "base64", base64.encodebytes(data)
    del part["content-transfer-encoding"]
    part["Content-Transfer-Encoding"] = transfer
    part.set_payload(stored.decode("ascii", "surrogateescape"))
