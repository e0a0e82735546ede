"""Letta's archives, each named after the agent that owns it."""

from memcurve_adapters.products.local_server import LocalServer


class Archives:
    def __init__(self, server: LocalServer, models_url: str, dimension: int) -> None:
        self._server = server
        self._known: dict[str, str] = {}
        self._embedder = {
            "embedding_endpoint_type": "openai",
            "embedding_endpoint": models_url,
            "embedding_model": "default",
            "embedding_dim": dimension,
        }
        self._chat = {
            "model_endpoint_type": "openai",
            "model_endpoint": models_url,
            "model": "never-called",
            "context_window": 32000,
        }

    def find(self, agent: str) -> str | None:
        if agent not in self._known:
            for archive in self._server.call("GET", "/v1/archives/", name=agent):
                self._known[agent] = archive["id"]
        return self._known.get(agent)

    def create(self, agent: str) -> str:
        made = self._server.call("POST", "/v1/archives/", {"name": agent, "embedding_config": self._embedder})
        self._known[agent] = made["id"]
        return self._known[agent]

    def reader(self, agent: str) -> str:
        """A Letta agent that is attached to the archive, which can be listed through nothing else."""
        if attached := self._readers(agent):
            return attached[0]
        models = {"llm_config": self._chat, "embedding_config": self._embedder}
        made: str = self._server.call("POST", "/v1/agents/", models | {"include_base_tools": False})["id"]
        self._server.call("PATCH", f"/v1/agents/{made}/archives/attach/{self.find(agent)}")
        return made

    def delete(self, agent: str) -> None:
        if archive := self.find(agent):
            for reader in self._readers(agent):
                self._server.call("DELETE", f"/v1/agents/{reader}")
            self._server.call("DELETE", f"/v1/archives/{archive}")
            del self._known[agent]

    def _readers(self, agent: str) -> list[str]:
        return [one["id"] for one in self._server.call("GET", f"/v1/archives/{self.find(agent)}/agents")]
