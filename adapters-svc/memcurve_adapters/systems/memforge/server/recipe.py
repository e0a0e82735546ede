"""A built checkout of MemForge, on the cell's PostgreSQL."""

import subprocess
from pathlib import Path

from memcurve_adapters import variables
from memcurve_adapters.backends.postgres.recipe import find_programs
from memcurve_adapters.installing import MissingError
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.node import checkout_version, find_node
from memcurve_adapters.products.postgres import database_url
from memcurve_adapters.recipe import Command, ListeningRecipe

_NODE = "20"
_BUILT = ("dist/server.js", "schema/schema.sql", "node_modules")


class MemForge(ListeningRecipe):
    def install(self) -> str:
        checkout = Path(str(variables.chosen_settings()["path"]))
        version = checkout_version(checkout, _BUILT, "a checkout of MemForge, and run `npm ci && npm run build` there")
        return f"MemForge {version} on Node.js {find_node(self.installs, _NODE).version}"

    def command(self, setup: Setup, address: Address) -> Command:
        checkout, settings = Path(setup.settings["path"]), setup.settings
        if not (applied := setup.data / "schema-applied").exists():
            self._apply(checkout / "schema/schema.sql", setup)
            applied.touch()
        # Any of the user's own could lead it to a webhook, another model or another server.
        variables.drop_variables("WEBHOOK_", "OAUTH2_", "REVISION_LLM_")
        env = {
            "MEMCURVE_LISTEN_ON": address.host,
            "PORT": str(address.ports["api"]),
            "DATABASE_URL": database_url(setup),
            "MEMFORGE_TOKEN": address.password,
            "ADMIN_TOKEN": address.password,
            "NODE_ENV": "development",
            "LOG_LEVEL": "warn",
            "RATE_LIMIT_MAX": "0",
            "REDIS_URL": "none",
            "REDIS_RETRY_COOLDOWN_MS": "2000000000",
            "CONSOLIDATION_INNER_BATCH_SIZE": str(settings["batch"]),
            "EMBEDDING_PROVIDER": "openai",
            "EMBEDDING_DIMENSIONS": str(settings["dimensions"]),
            "LLM_PROVIDER": "openai",
            "ALLOW_REMOTE_LLM": "true",
            "OPENAI_API_BASE_URL": setup.models_url,
            "OPENAI_API_KEY": "unused",
        }
        node, loopback = find_node(self.installs, _NODE).program, Path(__file__).with_name("loopback.mjs")
        return Command([node, "--import", loopback.as_uri(), checkout / "dist/server.js"], env)

    def _apply(self, schema: Path, setup: Setup) -> None:
        """Statement by statement, and past any that fails, as its maker's image does."""
        psql = find_programs(self.installs, with_pgvector=True).folder / "psql"
        server = setup.backends["postgres"]
        login = {"PGHOST": server.host, "PGPORT": str(server.ports["sql"]), "PGPASSWORD": server.password}
        if subprocess.run([psql, "-qX", "-U", "memcurve", "-d", "memcurve", "-f", schema], env=login).returncode:
            raise MissingError(f"{schema} could not be applied. Check that it can be read.")
