"""Reading the text files that an administrator keeps: the policy and the dictionaries."""

from pathlib import Path

from garim.formats.encoding import decoded

MAX_BYTES = 512 * 2**20


def file_version(file: Path) -> tuple[int, int, int]:
    """Return something that changes whenever the file does."""
    status = file.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_text(file: Path) -> str:
    """Return a text file's contents in whichever encoding it was saved, or raise ValueError."""
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES // 2**20} MB")
    return decoded(file.read_bytes()).removeprefix("\ufeff")
