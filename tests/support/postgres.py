"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from functools import cached_property
from itertools import count
from pathlib import Path

import psycopg

from gateway.infra.db.postgres import PostgresStore
from tests.support.gateway import free_port
from tests.support.programs import missing

# PostgreSQL refuses to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else missing("PostgreSQL", "postgresql")


class Postgres:
    def __init__(self, **settings):
        self._settings = " ".join(f"-c {name}={value}" for name, value in settings.items())
        self._programs = _programs()
        self._folder = Path(tempfile.mkdtemp(prefix="sayso-postgres-"))
        self._port = free_port()
        self._numbers = count()
        if _USER:
            shutil.chown(self._folder, _USER)
        self._run("initdb", "--username=sayso", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} {self._settings}"
        self._run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self):
        """Seconds, after many databases. pytest bills them to the teardown of its last test."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def new_database(self, migrated=True):
        """A copy of a migrated database takes a tenth of the work that migrating does."""
        name = f"test{next(self._numbers)}"
        self._create(name, self._migrated_template if migrated else "template1")
        return self._url(name)

    @cached_property
    def _migrated_template(self):
        self._create("migrated", "template1")
        PostgresStore(self._url("migrated")).close()
        return "migrated"

    def _create(self, name, template):
        with psycopg.connect(self._url("postgres"), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
            admin.execute("CHECKPOINT")  # or a start after a crash would copy each one again

    def bytes_on_disk(self, url):
        """Every file of this database, with the server's write-ahead log and its own log."""
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("CHECKPOINT")
            query = "SELECT oid FROM pg_database WHERE datname = current_database()"
            (oid,) = db.execute(query).fetchone()
        data = self._folder / "data"
        paths = [*data.glob(f"base/{oid}/*"), *data.glob("pg_wal/0*"), self._folder / "server.log"]
        return b"".join(path.read_bytes() for path in paths)

    def log(self):
        return (self._folder / "server.log").read_text(errors="replace")

    def limit_file_size(self, most):
        """Make its present processes fail to write beyond this offset. None lifts the limit."""
        with psycopg.connect(self._url("postgres")) as admin:
            pids = admin.execute("SELECT pid FROM pg_stat_activity").fetchall()
        limit = f"--fsize={'unlimited' if most is None else most}:"
        for (pid,) in pids:  # some have ended by now
            subprocess.run(["prlimit", f"--pid={pid}", limit], user=_USER, capture_output=True)

    def _url(self, database):
        return f"postgresql://sayso@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *args):
        command = [self._programs / program, "-D", self._folder / "data", *args]
        ran = subprocess.run(
            command, user=_USER, cwd=self._folder, env={"LC_ALL": "C"}, capture_output=True
        )
        assert ran.returncode == 0, ran.stderr.decode()
