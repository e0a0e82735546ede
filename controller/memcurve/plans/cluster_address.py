"""A cluster's address, and whether anything answers there. Ray itself would keep trying for minutes."""

import os
import re
import socket

_ADDRESS = re.compile(r"(?P<host>[A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:]+\]):(?P<port>\d{1,5})", re.ASCII)
_WAIT_S = 5
_SETTINGS = b"\x04"
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0" + _SETTINGS + bytes(5)


def check_address(address: str) -> str:
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 2**16:
        raise ValueError("write the head's HOST:PORT as `ray start` prints it, such as 10.0.0.1:6379, with no ray://")
    return address


def why_unreachable(address: str) -> str | None:
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _WAIT_S) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return None
            # The head speaks gRPC, and so opens with HTTP/2's settings.
            connection.sendall(_HTTP2_GREETING)
            with connection.makefile("rb") as reply:
                return None if reply.read(4)[3:] == _SETTINGS else "what listens there is not Ray's head"
    except (OSError, UnicodeError) as error:
        return str(getattr(error, "strerror", None) or error)
