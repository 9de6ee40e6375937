"""Work that a process does once, and a suite of a thousand gateways would do a thousand times.

A gateway that is spawned is spared only the migrations, and does all the rest.
"""

import gc
import ssl
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
import jinja2

from gateway.infra.config import files
from gateway.infra.db.opening import SQLITE_FILE
from gateway.infra.db.sqlite import SqliteStore


def collect_garbage_rarely():
    """Left alone, the collector takes a sixth of the suite's time."""
    gc.set_threshold(50_000, 10, 20)


def spare_what_was_imported():
    gc.freeze()


def take_each_saved_config_at_once():
    """`Gateway.write_config` renames a whole file into place, so there is no writer to wait for."""
    files.SETTLING_SECONDS = 0
    files.SECONDS_BETWEEN_LOOKS = 0.2


def load_the_public_certificates_once():
    """httpx loads them for each client. Certificates that a test names are still loaded anew."""
    create, public = ssl.create_default_context, {"cafile": certifi.where()}
    shared = create(**public)

    def create_or_share(*args, **options):
        return shared if options == public and not args else create(*args, **options)

    ssl.create_default_context = create_or_share


def compile_each_page_once():
    compiled, load = _CompiledPages(), jinja2.PackageLoader.load

    def load_through_the_cache(loader, environment, *args):
        environment.bytecode_cache = compiled
        return load(loader, environment, *args)

    jinja2.PackageLoader.load = load_through_the_cache


class _CompiledPages(jinja2.BytecodeCache):
    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


def lay_empty_database(data_dir):
    data_dir.mkdir(parents=True)
    (data_dir / SQLITE_FILE).write_bytes(_migrated_database())


@cache
def _migrated_database():
    with TemporaryDirectory() as folder:
        path = Path(folder) / SQLITE_FILE
        SqliteStore(path, serving=False).close()
        return path.read_bytes()
