"""How a lab is reached."""

import ipaddress
import os
import re

from memcurve.errors import InputError


def api_token() -> str:
    """Empty where there is none."""
    token = os.environ.get("MEMCURVE_API_TOKEN", "")
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError("MEMCURVE_API_TOKEN cannot go in a header. Use visible ASCII characters only.")
    return token


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
