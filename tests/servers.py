"""Real PostgreSQL and MariaDB servers, each on a free loopback port in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from sqlalchemy import make_url


class ServerMissing(Exception):
    """The server's programs are not installed."""


def _program(name, package):
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *map(str, versions)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise ServerMissing(f"{name} is not installed (Debian package: {package})")
    return found


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def connect(url):
    """A driver's own connection in autocommit, which takes several statements at once."""
    parts = make_url(url)
    if parts.get_backend_name() == "postgresql":
        import psycopg

        return psycopg.connect(url, autocommit=True)
    import pymysql

    return pymysql.connect(
        host=parts.host,
        port=parts.port,
        user=parts.username,
        database=parts.database,
        autocommit=True,
        client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
    )


def run_script(url, script):
    with connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(script)
        while cursor.nextset():
            pass


def new_database(server_url, script=None, name=None):
    """Create a database on the server, run the script in it, and return its URL."""
    name = name or f"test_{uuid.uuid4().hex[:12]}"
    run_script(server_url, f"CREATE DATABASE {name}")
    url = make_url(server_url).set(database=name).render_as_string(hide_password=False)
    if script:
        run_script(url, script)
    return url


class _Server:
    """Runs in a new folder. Neither server runs as root, so root uses `nobody`."""

    def __init__(self, prepare, serve, url, end):
        self._prepare, self._serve, self.url, self._end = prepare, serve, url, end

    def __enter__(self):
        with ExitStack() as stack:
            self._folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="garim-db-"))
            if os.geteuid() == 0:
                shutil.chown(self._folder, "nobody")
            if self._run(self._prepare).wait():
                raise RuntimeError(Path(self._folder, "log").read_text())
            stack.callback(self.stop, self._end)
            self.start()
            self._stack = stack.pop_all()
        return self.url

    def __exit__(self, *_):
        self._stack.close()

    def start(self):
        self._process = self._run(self._serve)
        deadline = time.monotonic() + 120
        while True:
            try:
                return connect(self.url).close()
            except Exception:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(Path(self._folder, "log").read_text()) from None
                time.sleep(0.1)

    def stop(self, by):
        self._process.send_signal(by)
        self._process.wait()

    def _run(self, command):
        user = "nobody" if os.geteuid() == 0 else None
        with Path(self._folder, "log").open("ab") as log:
            return subprocess.Popen(
                command(self._folder), cwd=self._folder, user=user, stdout=log, stderr=log
            )


def postgresql_server():
    """A context manager that yields the URL of a new server's first database."""
    initdb = Path(_program("initdb", "postgresql")).resolve()
    port = _free_port()
    setup = ["-U", "garim", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
    settings = ["-h", "127.0.0.1", "-p", str(port), "-F", "-c", "jit=off"]
    return _Server(
        lambda folder: [initdb, "-D", f"{folder}/data", *setup],
        lambda folder: [initdb.with_name("postgres"), "-D", "data", "-k", folder, *settings],
        f"postgresql://garim@127.0.0.1:{port}/postgres",
        signal.SIGQUIT,
    )


def mysql_server():
    """A context manager that yields the URL of a new server's first database."""
    install = _program("mariadb-install-db", "mariadb-server")
    daemon = _program("mariadbd", "mariadb-server")
    port = _free_port()
    small = ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
    setup = ["--auth-root-authentication-method=normal", "--skip-name-resolve", *small]
    settings = ["--bind-address=127.0.0.1", f"--port={port}", "--character-set-server=utf8mb4"]

    def inside(folder):
        return ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]

    return _Server(
        lambda folder: [install, *inside(folder), *setup],
        lambda folder: [daemon, *inside(folder), f"--socket={folder}/socket", *settings, *small],
        f"mysql://root@127.0.0.1:{port}/test",
        signal.SIGKILL,
    )


def or_skip(start):
    try:
        return start()
    except ServerMissing as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgresql_url():
    """`postgresql://...` of a superuser. Make a database of your own with `new_database`."""
    with or_skip(postgresql_server) as url:
        yield url


@pytest.fixture(scope="session")
def mysql_url():
    with or_skip(mysql_server) as url:
        yield url
