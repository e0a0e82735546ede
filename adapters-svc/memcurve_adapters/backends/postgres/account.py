"""PostgreSQL refuses to run as root, so root's server runs as `nobody`."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from memcurve_adapters.installing import MissingError

# Least first. One is needed to pass through the lab's private folders. Containers have only the last to give.
_CAPABILITIES = (None, "dac_read_search", "dac_override")


def hand_over(path: Path) -> None:
    """Makes it the server's own."""
    if os.geteuid() == 0:
        os.chown(path, *_nobody())


def command_prefix(*reached: Path) -> list[str]:
    """What to put before a command for it to run as the server's user, and reach these folders."""
    if os.geteuid() != 0:
        return []
    if not (setpriv := shutil.which("setpriv")):
        raise MissingError("PostgreSQL will not run as root. Install setpriv (util-linux), or run as another user.")
    user, group = _nobody()
    for capability in _CAPABILITIES:
        prefix = [setpriv, f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs"]
        if capability:
            # Without that bit access(2), with which PostgreSQL looks for its programs, ignores capabilities.
            prefix += [f"--inh-caps=+{capability}", f"--ambient-caps=+{capability}", "--securebits=+no_setuid_fixup"]
        if all(subprocess.run([*prefix, "test", "-x", path], capture_output=True).returncode == 0 for path in reached):
            return prefix
    raise MissingError(
        f"PostgreSQL will not run as root, and the user nobody cannot reach {' or '.join(map(str, reached))}. "
        "Run as another user, or use --launcher docker."
    )


def _nobody() -> tuple[int, int]:
    try:
        entry = pwd.getpwnam("nobody")
    except KeyError:
        return 65534, 65534
    return entry.pw_uid, entry.pw_gid
