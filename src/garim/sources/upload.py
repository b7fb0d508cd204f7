"""One HTTP request that carries a file. It follows no redirect and is never retried."""

from typing import Literal

lazy import httpx2

_SECONDS = 50
_LONGEST_ANSWER = 64 * 1024


def upload(method: str, url: str, data: bytes) -> tuple[Literal["sent", "failed", "unknown"], str]:
    """Return how it went and what the host said, which is not yet masked."""
    headers = {"content-type": "application/octet-stream"}
    try:
        with httpx2.stream(method, url, content=data, headers=headers, timeout=_SECONDS) as answer:
            pieces = answer.iter_text(_LONGEST_ANSWER)
            body = next(pieces, "")
            # Cutting a long answer could leave half a value, which no detector would know.
            said = f"HTTP {answer.status_code} {'' if next(pieces, '') else body}".strip()
            return "sent" if answer.is_success else "failed", said
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        return "failed", f"the host could not be reached ({type(error).__name__})"
    except httpx2.HTTPError as error:
        return "unknown", f"the host did not answer ({type(error).__name__})"
