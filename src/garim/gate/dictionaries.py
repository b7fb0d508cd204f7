"""The policy's name dictionaries, kept fresh. One that cannot be loaded stops the call."""

import threading
import time
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from garim.detect.lexicon import Lexicon
from garim.errors import DetectorError, GarimError
from garim.gate.recent import Recent
from garim.policy.model import Dictionary
from garim.sources.dictionaries import read_names
from garim.sources.text_files import file_version
lazy from garim.gate.queries import Queries

if TYPE_CHECKING:
    from garim.gate.caller import Caller


class _Loaded:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.version: object = None
        self.expires = 0.0
        self.lexicon: Lexicon | None = None


class Dictionaries:
    """Loaded on first use, and again when a file changes or a query's names grow old."""

    def __init__(self) -> None:
        self._loaded: Recent[Hashable, _Loaded] = Recent(1024)

    def lexicons(self, caller: Caller) -> list[Lexicon]:
        """Return every dictionary, as far as `caller` may read its rows."""
        found = []
        for name, dictionary in caller.policy.dictionaries.items():
            try:
                found.append(self._current(caller, name, dictionary))
                continue
            except OSError as error:
                cause = f"{dictionary.file}: {error.strerror}"
            except (GarimError, ValueError) as error:
                cause = f"{dictionary.file}: {error}" if dictionary.file else str(error)
            raise DetectorError(f'dictionary "{name}" cannot be loaded, so nothing moved: {cause}')
        return found

    def _current(self, caller: Caller, name: str, dictionary: Dictionary) -> Lexicon:
        scoped = (
            dictionary.connection and caller.policy.connections[dictionary.connection].row_scope
        )
        loaded = self._loaded.get((name, caller.identity.id if scoped else None), _Loaded)
        with loaded.lock:
            now = time.monotonic()
            version: object
            if dictionary.file:
                version, expires = file_version(dictionary.file), float("inf")
            else:
                version, expires = scoped and caller.identity, now + dictionary.refresh_seconds
            if loaded.lexicon is None or loaded.version != version or loaded.expires <= now:
                loaded.lexicon = None  # Two large ones need not be in memory at once.
                loaded.lexicon = Lexicon({"person": _names(caller, dictionary)})
                loaded.lexicon.settled("")  # Builds its last index now, not in mid-stream.
                loaded.version, loaded.expires = version, expires
            return loaded.lexicon


def _names(caller: Caller, dictionary: Dictionary) -> Iterable[str]:
    if dictionary.file:
        return read_names(dictionary.file)
    return Queries(caller).raw_column(str(dictionary.connection), str(dictionary.query))
