"""Apache's own jars, started as its distribution starts them."""

from pathlib import Path

import yaml

from memcurve_adapters.backends import java
from memcurve_adapters.backends.cassandra.node import JOLOKIA_USER
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, ListeningRecipe

_HERE = Path(__file__).parent
_SERVER = "org.apache.cassandra.cassandra-all"
# As in TrustGraph's own deployment, and in compose.yaml.
_HEAP = "700M"

# The jars come without conf/. These are the values in it that differ from the defaults in the code.
_STOCK_SETTINGS = {
    "num_tokens": 16,
    "allocate_tokens_for_local_replication_factor": 3,
    "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
    "endpoint_snitch": "SimpleSnitch",
    "commitlog_sync": "periodic",
    "commitlog_sync_period": "10000ms",
    "disk_failure_policy": "stop",
}
_STOCK_OPTIONS = (
    "-ea",
    "-da:net.openhft...",
    "-Xss256k",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseG1GC",
    "-XX:+ParallelRefProcEnabled",
    "-XX:MaxTenuringThreshold=2",
    "-XX:G1HeapRegionSize=16m",
    "-XX:G1RSetUpdatingPauseTimePercent=5",
    "-XX:MaxGCPauseMillis=300",
    "-XX:InitiatingHeapOccupancyPercent=70",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dio.netty.tryReflectionSetAccessible=true",
)
_JDK_INTERNALS = ("loader", "math", "misc", "module", "ref", "reflect", "util")
_OPENED = (
    *(f"java.base/jdk.internal.{name}" for name in _JDK_INTERNALS),
    *(f"java.base/java.{name}" for name in ("io", "lang", "lang.module", "lang.ref", "lang.reflect", "math", "net")),
    *(f"java.base/java.{name}" for name in ("nio", "util", "util.concurrent", "util.concurrent.atomic")),
    "java.base/sun.nio.ch",
    "java.management.rmi/com.sun.jmx.remote.internal.rmi",
    "java.rmi/sun.rmi.registry",
    "java.rmi/sun.rmi.server",
    "java.sql/java.sql",
    "jdk.management/com.sun.management.internal",
)


class Cassandra(ListeningRecipe):
    """It opens no JMX port: the Jolokia agent reaches the beans from inside."""

    ready_ports = ("cql", "jolokia")

    def install(self) -> str:
        runtime, jars = self._programs()
        return f"Apache Cassandra {java.jar_version(jars, _SERVER)} on Java {runtime.release}"

    def command(self, setup: Setup, address: Address) -> Command:
        runtime, jars = self._programs()
        return Command(
            [
                runtime.program,
                f"-Xms{_HEAP}",
                f"-Xmx{_HEAP}",
                *_STOCK_OPTIONS,
                *java.cell_options(),
                *java.opened(_OPENED),
                f"-javaagent:{java.jar(jars, 'com.github.jbellis.jamm')}",
                f"-javaagent:{java.jar(jars, 'org.jolokia.jolokia-agent-jvm')}=config={_write_jolokia(address)}",
                f"-Dcassandra.config={_write_settings(address).as_uri()}",
                f"-Dcassandra.storagedir={setup.data}",
                f"-Dlogback.configurationFile={_HERE / 'logback.xml'}",
                "-Dcassandra-foreground=yes",
                "-Dcassandra.skip_wait_for_gossip_to_settle=0",
                "-Dchronicle.analytics.disable=true",
                "-cp",
                jars / "*",
                "org.apache.cassandra.service.CassandraDaemon",
            ]
        )

    def _programs(self) -> tuple[java.Java, Path]:
        return java.find_java("Cassandra", [17]), java.maven_jars(self.installs, "Cassandra", _HERE / "pom.xml")


def _write_settings(address: Address) -> Path:
    seeds = {"class_name": "org.apache.cassandra.locator.SimpleSeedProvider", "parameters": [{"seeds": address.host}]}
    place = {
        "listen_address": address.host,
        "rpc_address": address.host,
        "native_transport_port": address.ports["cql"],
        "seed_provider": [seeds],
    }
    path = Path.home() / "cassandra.yaml"
    path.write_text(yaml.safe_dump(_STOCK_SETTINGS | place))
    return path


def _write_jolokia(address: Address) -> Path:
    """In a file, since anyone can read a command line."""
    options = {
        "host": address.host,
        "port": address.ports["jolokia"],
        "user": JOLOKIA_USER,
        "password": address.password,
        "policyLocation": (_HERE / "jolokia-access.xml").as_uri(),
        # Discovery listens for multicast on every interface.
        "discoveryEnabled": "false",
    }
    path = Path.home() / "jolokia.properties"
    path.touch(0o600)
    path.write_text("".join(f"{name}={value}\n" for name, value in options.items()))
    return path
