"""The real server, on a free loopback port."""

import threading
import time
from contextlib import contextmanager

from garim.server.running import address_of, listen, server_for
from garim.store import api_keys


@contextmanager
def serving(gate):
    with listen("127.0.0.1", 0) as listener:
        gate.address = address_of(listener)
        server = server_for(gate)
        server.config.timeout_graceful_shutdown = 2
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.005)
        try:
            yield gate.address
        finally:
            server.should_exit = True
            thread.join(20)


def key_for(gate, user):
    event = gate.session(user).caller.event("account", "changed")
    return api_keys.create(gate.store, api_keys.new_key_id(), user, event)
