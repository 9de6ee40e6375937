"""Making file permissions count when the tests run as root."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

_CAPABILITIES_VERSION_3 = 0x20080522


def as_an_ordinary_user(function, *args):
    """Linux keeps capabilities per thread, so this call alone loses root's."""
    with ThreadPoolExecutor(1, initializer=_drop_capabilities) as thread:
        return thread.submit(function, *args).result()


def _drop_capabilities():
    if os.geteuid() == 0:
        this_thread = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION_3, 0)
        none = (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(this_thread, none) == 0
