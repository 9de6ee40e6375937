"""A TCP relay on loopback, which stands for the network between one replica and its database.

It has threads of its own, since a gateway that runs in this process blocks while it migrates.
"""

import re
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_COMMITTED_A_CHANGE = re.compile(rb"INSERT 0 1\0.*COMMIT\0", re.DOTALL)  # as the server reports it


class Relay:
    def __init__(self, database):
        self._target = ("127.0.0.1", urlsplit(database).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = database.replace(f":{self._target[1]}/", f":{self._listener.getsockname()[1]}/")
        self._flowing = threading.Event()
        self._ends = []
        self.mend()
        _in_background(self._accept)

    def cut(self):
        """Both sides see their connections end, and no new one lasts."""
        self._is_cut = True
        for end in self._ends:
            _hang_up(end)

    def freeze(self):
        """Nothing gets through, and neither side is told."""
        self._flowing.clear()

    def lose_the_reply_to_a_commit(self):
        """The next change is made, and its connection ends before the replica is told."""
        self._loses_a_reply = True

    def mend(self):
        self._is_cut = self._loses_a_reply = False
        self._flowing.set()

    def close(self):
        for end in (self._listener, *self._ends):
            _hang_up(end)
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                replica, _ = self._listener.accept()
                if self._is_cut:
                    replica.close()
                    continue
                server = socket.create_connection(self._target)
                self._ends += [replica, server]
                _in_background(self._carry, replica, server)
                _in_background(self._carry, server, replica)

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                if self._loses_a_reply and _COMMITTED_A_CHANGE.search(data):
                    self._loses_a_reply = False
                    break
                sink.sendall(data)
        self._flowing.wait()
        _hang_up(sink)


def _in_background(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()


def _hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
