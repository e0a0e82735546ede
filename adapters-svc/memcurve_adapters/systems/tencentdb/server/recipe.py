"""The folder MemoryCore of a checkout, run from its TypeScript as in its maker's image."""

from pathlib import Path
from string import Template

import yaml

from memcurve_adapters import variables
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.node import checkout_version, find_node
from memcurve_adapters.recipe import Command, ListeningRecipe

_NODE = "22.19"
_SERVER, _LOADER = "src/gateway/server.ts", "node_modules/tsx/dist/loader.mjs"


class TencentDb(ListeningRecipe):
    def install(self) -> str:
        core = _core(variables.chosen_settings()["path"])
        remedy = "a checkout of TencentDB-Agent-Memory, and run `npm install --ignore-scripts` in its MemoryCore"
        version = checkout_version(core, (_SERVER, _LOADER), remedy)
        return f"TencentDB Agent Memory {version} on Node.js {find_node(self.installs, _NODE).version}"

    def command(self, setup: Setup, address: Address) -> Command:
        compose = yaml.safe_load(Path(__file__).with_name("compose.yaml").read_text())
        values = {f"MEMCURVE_SETTING_{name.upper()}": value for name, value in setup.settings.items()}
        config = setup.data / "tdai-gateway.yaml"
        config.write_text(Template(compose["configs"]["tencentdb"]["content"]).substitute(values))
        # The user's own would take the place of what is set here, or send traces somewhere.
        variables.drop_variables("TDAI_", "OPIK_", "STATE_BACKEND")
        env = {
            "TDAI_GATEWAY_HOST": address.host,
            "TDAI_GATEWAY_PORT": str(address.ports["api"]),
            "TDAI_GATEWAY_API_KEY": address.password,
            "TDAI_GATEWAY_CONFIG": str(config),
            "TDAI_DATA_DIR": str(setup.data),
            "TDAI_LLM_BASE_URL": setup.models_url,
            "TDAI_LLM_API_KEY": "unused",
        }
        core, node = _core(setup.settings["path"]), find_node(self.installs, _NODE).program
        return Command([node, "--import", (core / _LOADER).as_uri(), core / _SERVER], env)


def _core(path: object) -> Path:
    given = Path(str(path)).resolve()
    return given / "MemoryCore" if (given / "MemoryCore").is_dir() else given
