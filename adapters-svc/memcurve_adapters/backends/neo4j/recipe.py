"""Neo4j's own jars, started as `neo4j console` starts them."""

import secrets
from hashlib import sha256
from pathlib import Path

from memcurve_adapters.backends import java
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, ListeningRecipe

_HERE = Path(__file__).parent
_MEMORY = "512m"
_OPTIONS = ("-XX:+UseG1GC", "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError", "-Dfile.encoding=UTF-8")
_OPENED = ("java.base/java.nio", "java.base/java.io", "java.base/sun.nio.ch")
# As in compose.yaml.
_SETTINGS = {
    "server.memory.pagecache.size": _MEMORY,
    "server.http.enabled": "false",
    "dbms.usage_report.enabled": "false",
    # Its store files grow only at a checkpoint, by default every 15 minutes, and this edition takes no call for one.
    "db.checkpoint.interval.time": "3s",
    "db.tx_log.preallocate": "false",
}


class Neo4j(ListeningRecipe):
    ready_ports = ("bolt",)

    def install(self) -> str:
        runtime, jars = self._programs()
        return f"Neo4j {java.jar_version(jars, 'org.neo4j.neo4j')} community on Java {runtime.release}"

    def command(self, setup: Setup, address: Address) -> Command:
        runtime, jars = self._programs()
        place = {
            "server.directories.data": setup.data,
            "server.directories.logs": setup.data / "logs",
            "server.default_listen_address": address.host,
            "server.default_advertised_address": address.host,
            "server.bolt.listen_address": f":{address.ports['bolt']}",
        }
        settings = "".join(f"{name}={value}\n" for name, value in (_SETTINGS | place).items())
        (Path.home() / "neo4j.conf").write_text(settings, encoding="utf-8")
        _write_first_password(setup.data / "dbms/auth.ini", address.password)
        options = [f"-Xms{_MEMORY}", f"-Xmx{_MEMORY}", *_OPTIONS, *java.cell_options(), *java.opened(_OPENED)]
        folders = [f"--home-dir={Path.home()}", f"--config-dir={Path.home()}", "--console-mode"]
        return Command([runtime.program, *options, "-cp", jars / "*", "org.neo4j.server.CommunityEntryPoint", *folders])

    def _programs(self) -> tuple[java.Java, Path]:
        return java.find_java("Neo4j", [17, 21]), java.maven_jars(self.installs, "Neo4j", _HERE / "pom.xml")


def _write_first_password(path: Path, password: str) -> None:
    """In the file of `neo4j-admin dbms set-initial-password`, a program that the jars come without."""
    salt = secrets.token_bytes(32)
    digest = sha256(salt + password.encode()).hexdigest()
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"neo4j:SHA-256,{digest.upper()},{salt.hex().upper()}:\n")
