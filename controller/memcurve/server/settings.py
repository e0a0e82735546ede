"""What the operator of a server decides."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from memcurve.errors import InputError, suggest
from memcurve.machine import is_loopback
from memcurve.remote.status import api_token

PERMISSIONS = ("commands", "images", "processes", "paths", "load")

_MAX_UPLOAD_BYTES = 8 * 2**30


@dataclass(frozen=True, slots=True)
class Policy:
    """What a posted plan may ask for."""

    allowed: frozenset[str] = frozenset()
    default_launcher: str = "local"

    @property
    def environment(self) -> dict[str, str]:
        """For a child process, which reads the same policy from it and has no need of the token."""
        allowed = ",".join(self.allowed)
        return {"MEMCURVE_ALLOW": allowed, "MEMCURVE_DEFAULT_LAUNCHER": self.default_launcher, "MEMCURVE_API_TOKEN": ""}

    @classmethod
    def from_environment(cls, also_allowed: Sequence[str] = ()) -> Self:
        allowed = frozenset(_words(",".join([os.environ.get("MEMCURVE_ALLOW", ""), *also_allowed])))
        if unknown := allowed.difference(PERMISSIONS):
            word = min(unknown)
            raise InputError(f"--allow or MEMCURVE_ALLOW: {word!r} is unknown. {suggest(word, PERMISSIONS)}")
        launcher = os.environ.get("MEMCURVE_DEFAULT_LAUNCHER") or "local"
        if launcher not in ("local", "docker"):
            raise InputError(f"MEMCURVE_DEFAULT_LAUNCHER: {launcher!r} is no launcher. Write local or docker.")
        return cls(allowed, launcher)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """See docs/rest-api.md."""

    policy: Policy = Policy()
    token: str = field(default="", repr=False)
    metrics_token: str = field(default="", repr=False)
    reader_password: str = field(default="", repr=False)
    hosts: frozenset[str] = frozenset()
    """Names under which the server may be called, beside those of loopback."""
    starter: bool = False
    grafana_url: str = ""
    max_upload_bytes: int = _MAX_UPLOAD_BYTES

    @classmethod
    def from_environment(cls, host: str, also_allowed: Sequence[str] = ()) -> Self:
        token = api_token()
        reached_on = (os.environ.get("MEMCURVE_PUBLISHED_ON") or host).strip("[]").lower()
        if not token and not is_loopback(reached_on):
            raise InputError(
                f"Serving on {reached_on or 'every address'} reaches beyond this machine, so it needs a token. "
                "Set MEMCURVE_API_TOKEN, or stay on 127.0.0.1 and use an SSH tunnel."
            )
        grafana_url = os.environ.get("MEMCURVE_GRAFANA_URL", "")
        if grafana_url and not grafana_url.startswith(("http://", "https://")):
            raise InputError("MEMCURVE_GRAFANA_URL is no http(s) URL. Write one such as http://localhost:3000")
        most = os.environ.get("MEMCURVE_MAX_UPLOAD_BYTES") or str(_MAX_UPLOAD_BYTES)
        if not most.isdecimal():
            raise InputError(f"MEMCURVE_MAX_UPLOAD_BYTES: {most!r} is no number. Write it in bytes, with no unit.")
        hosts = {word.strip("[]").lower() for word in _words(os.environ.get("MEMCURVE_ALLOWED_HOSTS", ""))}
        return cls(
            policy=Policy.from_environment(also_allowed),
            token=token,
            metrics_token=_secret("MEMCURVE_METRICS_TOKEN_FILE"),
            reader_password=_secret("MEMCURVE_READER_PASSWORD_FILE"),
            hosts=frozenset({*hosts, reached_on}),
            starter=os.environ.get("MEMCURVE_STARTER") == "1",
            grafana_url=grafana_url,
            max_upload_bytes=int(most),
        )


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _secret(variable: str) -> str:
    if not (path := os.environ.get(variable)):
        return ""
    try:
        return Path(path).read_text().strip()
    except OSError as error:
        raise InputError(f"{variable}: {path}: {error.strerror}. Name a file that holds the secret.") from None
