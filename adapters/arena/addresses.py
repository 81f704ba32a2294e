"""Where a server listens, and how others name it."""

import ipaddress
import socket

from ...domain.errors import SetupError

LOOPBACK = "127.0.0.1"
_EVERYWHERE = {"0.0.0.0": LOOPBACK, "::": "::1"}


def listening_socket(address: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise SetupError(f"--port must be from 0 to 65535, not {port}.")
    if not address.strip():
        raise SetupError("--listen needs an address of this machine, or 0.0.0.0 for all of them.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        bound = socket.create_server((address, port), family=family)
    except (OSError, TypeError) as error:
        raise SetupError(
            f"cannot listen on {address} port {port}: {getattr(error, 'strerror', error)}. "
            "Give an address of this machine to --listen, and a free port or 0 to --port."
        ) from None
    # Accepted connections inherit this. Without it, small messages wait on each other.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def name_from_here(address: str) -> str:
    return _EVERYWHERE.get(address, address)


def name_from_afar(address: str) -> str:
    return socket.gethostname() if address in _EVERYWHERE else address


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"
