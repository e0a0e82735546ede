"""The machine's RabbitMQ, or else conda-forge's, with nothing of the machine's own configuration."""

import os
import shutil
from pathlib import Path

import httpx

from memcurve_adapters.installing import MissingError, conda_environment
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

_USER = "memcurve"
_PACKAGES = ("rabbitmq-server=4.2.5",)
# Erlang starts its port mapper as a daemon, which would outlive the cell, unless one answers already.
_WITH_PORT_MAPPER = 'epmd & until epmd -names >/dev/null 2>&1; do kill -0 $! || exit; sleep 0.1; done; exec "$0"'


class RabbitMq(Recipe):
    def install(self) -> str:
        script, path = self._programs()
        for program in ("erl", "epmd"):
            if not shutil.which(program, path=path):
                raise MissingError(f"{script} needs Erlang, and {program} is not on PATH. Install Erlang.")
        return f"RabbitMQ {_version(script)}"

    def command(self, setup: Setup, address: Address) -> Command:
        (script, path), home = self._programs(), Path.home()
        (home / "enabled_plugins").write_text("[rabbitmq_management].\n")
        interface = "{" + address.host.replace(".", ",") + "}"
        env = {
            "PATH": path,
            "ERL_EPMD_ADDRESS": address.host,
            "ERL_EPMD_PORT": address.ports["epmd"],
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": address.ports["distribution"],
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"-start_epmd false -kernel inet_dist_use_interface {interface}",
            "RABBITMQ_CONFIG_FILE": _write_settings(address),
            "RABBITMQ_ENABLED_PLUGINS_FILE": home / "enabled_plugins",
            "RABBITMQ_MNESIA_BASE": setup.data,
            "RABBITMQ_LOG_BASE": home,
            "RABBITMQ_LOGS": "-",
            # None of these exists. Unnamed, they would be the machine's.
            "RABBITMQ_CONF_ENV_FILE": home / "rabbitmq-env.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": home / "advanced.config",
            "RABBITMQ_CONFIG_FILES": home / "conf.d",
        }
        return Command(["sh", "-c", _WITH_PORT_MAPPER, script], {name: str(value) for name, value in env.items()})

    def ready(self, setup: Setup, address: Address) -> bool:
        if not listens(address.host, address.ports["amqp"]):
            return False
        url = f"http://{address.host}:{address.ports['management']}/api/whoami"
        try:
            return httpx.get(url, auth=(_USER, address.password), trust_env=False).is_success
        except httpx.TransportError:
            return False

    def _programs(self) -> tuple[Path, str]:
        """The server's script, and a PATH that has its Erlang."""
        path = os.environ.get("PATH", os.defpath)
        if (found := shutil.which("rabbitmq-server")) and (script := _own_script(Path(found))):
            return script, path
        prefix = conda_environment(self.installs, _PACKAGES, "Install RabbitMQ (on Debian, rabbitmq-server)")
        return prefix / "lib/rabbitmq/sbin/rabbitmq-server", f"{prefix / 'bin'}{os.pathsep}{path}"


def _own_script(found: Path) -> Path | None:
    """Packages put a wrapper on PATH, and Debian's changes to another user."""
    library = found.parent.parent / "lib/rabbitmq"
    scripts = (script.resolve() for script in (found, library / "bin" / found.name, library / "sbin" / found.name))
    return next((script for script in scripts if script.name == found.name and _version(script)), None)


def _version(script: Path) -> str:
    core = next(script.parent.parent.glob("plugins/rabbit-[0-9]*"), None)
    return core.name.removeprefix("rabbit-").removesuffix(".ez") if core else ""


def _write_settings(address: Address) -> Path:
    settings = {
        "listeners.tcp.1": f"{address.host}:{address.ports['amqp']}",
        "management.tcp.ip": address.host,
        "management.tcp.port": address.ports["management"],
        "default_user": _USER,
        "default_pass": address.password,
    }
    path = Path.home() / "rabbitmq.conf"
    path.touch(0o600)
    path.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    return path
