"""A request's body as JSON. What cannot be read in full is refused, never passed on."""

import codecs
import zlib

from garim.errors import InputRefused
from garim.formats.json_values import Json
from garim.formats.providers.events import json_object
from garim.server.limits import MAX_VALUES, TOO_MANY_VALUES, values_in
from garim.server.proxy.handler import Refused

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def read_request(body: bytes, encoding: str, max_mb: int) -> Json:
    encoding = encoding.strip().lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        body = _inflated(body, max_mb)
    elif encoding not in ("", "identity"):
        raise Refused(415, "the body's Content-Encoding is not read here; use gzip, or none")
    if (request := json_object(body.removeprefix(codecs.BOM_UTF8))) is None:
        raise InputRefused(
            "the body is not a JSON object in UTF-8, is nested too deeply, or has a lone "
            "surrogate such as half an emoji"
        )
    return request


def _inflated(body: bytes, max_mb: int) -> bytes:
    inflater, limit = zlib.decompressobj(_GZIP_OR_ZLIB), int(max_mb * 2**20)
    try:
        body = inflater.decompress(body, limit + 1)
    except zlib.error:
        raise InputRefused("the body is not compressed as its Content-Encoding says") from None
    if len(body) > limit:
        raise Refused(413, f"the body unpacks to over {max_mb} MB (server.max_body_mb)")
    if not inflater.eof or inflater.unused_data:
        raise InputRefused("the compressed body is cut short, or has more after its end")
    if values_in(body) > MAX_VALUES:
        raise Refused(413, TOO_MANY_VALUES)
    return body
