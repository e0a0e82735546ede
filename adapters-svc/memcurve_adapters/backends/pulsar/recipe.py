"""Apache's own jars, started as `pulsar standalone` starts them."""

from pathlib import Path

import httpx

from memcurve_adapters.backends import java
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

_HERE = Path(__file__).parent
_SERVER = "org.apache.pulsar.pulsar-broker"
# What TrustGraph's own deployment gives its broker and its bookie together. As in compose.yaml.
_MEMORY = ("-Xms640m", "-Xmx640m", "-XX:MaxDirectMemorySize=640m")
_OPTIONS = (
    "-XX:+UseG1GC",
    "-XX:+AlwaysPreTouch",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dpulsar.allocator.exit_on_oom=true",
)
_OPENED = (
    *(f"java.base/{name}" for name in ("java.io", "java.lang", "java.nio", "java.util.zip", "sun.net", "sun.nio.ch")),
    "java.base/jdk.internal.misc",
    "java.base/jdk.internal.platform",
    "java.management/sun.management",
    "jdk.management/com.sun.management.internal",
)
# The jars come without conf/. These follow its standalone.conf.
_STOCK_SETTINGS = {
    "clusterName": "standalone",
    "managedLedgerDefaultEnsembleSize": 1,
    "managedLedgerDefaultWriteQuorum": 1,
    "managedLedgerDefaultAckQuorum": 1,
    "loadManagerClassName": "org.apache.pulsar.broker.loadbalance.NoopLoadManager",
    "loadBalancerEnabled": "false",
    "ledgerStorageClass": "org.apache.bookkeeper.bookie.storage.ldb.DbLedgerStorage",
    "flushInterval": 60000,
    "gcWaitTime": 300000,
    "dbStorage_rocksDB_writeBufferSizeMB": 4,
    "dbStorage_rocksDB_sstSizeInMB": 4,
    "journalMaxGroupWaitMSec": 1,
    "journalSyncData": "false",
    "diskUsageThreshold": 0.99,
    "diskUsageWarnThreshold": 0.99,
    "allowLoopback": "true",
}


class Pulsar(Recipe):
    def install(self) -> str:
        runtime, jars = self._programs()
        return f"Apache Pulsar {java.jar_version(jars, _SERVER)} standalone on Java {runtime.release}"

    def command(self, setup: Setup, address: Address) -> Command:
        runtime, jars = self._programs()
        return Command(
            [
                runtime.program,
                *_MEMORY,
                *_OPTIONS,
                *java.cell_options(),
                *java.opened(_OPENED),
                "-cp",
                jars / "*",
                "org.apache.pulsar.PulsarStandaloneStarter",
                f"--config={_write_settings(address)}",
                f"--metadata-dir={setup.data / 'metadata'}",
                f"--bookkeeper-dir={setup.data / 'standalone/bookkeeper'}",
                f"--bookkeeper-port={address.ports['bookie']}",
                "--no-functions-worker",
                "--no-stream-storage",
            ]
        )

    def ready(self, setup: Setup, address: Address) -> bool:
        if not listens(address.host, address.ports["admin"]):
            return False
        # The last thing that a standalone start makes.
        url = f"http://{address.host}:{address.ports['admin']}/admin/v2/namespaces/pulsar/system"
        try:
            return httpx.get(url, timeout=60, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def _programs(self) -> tuple[java.Java, Path]:
        return java.find_java("Pulsar", [17, 21]), java.maven_jars(self.installs, "Pulsar", _HERE / "pom.xml")


def _write_settings(address: Address) -> Path:
    place = {
        "bindAddress": address.host,
        "advertisedAddress": address.host,
        "brokerServicePort": address.ports["broker"],
        "webServicePort": address.ports["admin"],
        # With any value the bookie binds the advertised address alone. A real name has it ask DNS about that.
        "listeningInterface": "default",
        "brokerClient_dnsLookupBindAddress": address.host,
        "allowEphemeralPorts": "true",
    }
    path = Path.home() / "standalone.conf"
    path.write_text("".join(f"{name}={value}\n" for name, value in (_STOCK_SETTINGS | place).items()))
    return path
