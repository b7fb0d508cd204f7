"""A bounded, thread-safe memory of what was used last."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable


class Recent[K: Hashable, V]:
    """Forgets the least recently used entry beyond `size`."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[K, V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: K, make: Callable[[], V]) -> V:
        """Return the entry for `key`. `make` runs under the lock, so it must be quick."""
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            else:
                self._entries[key] = make()
                if len(self._entries) > self._size:
                    self._entries.popitem(last=False)
            return self._entries[key]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
