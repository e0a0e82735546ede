import json
from collections.abc import Iterator, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any

from agentplatform import Client
from google.genai.errors import ClientError
from google.oauth2 import credentials, service_account

from memcurve_adapters.products.conversations import grouped
from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, labels, listed
from memcurve_adapters.products.tracing import traced
from memcurve_adapters.variables import drop_variables, required
from memcurve_contract.wire import Event, Hit, ListReply


class GoogleMemoryBank(ForgettingMemory):
    """One bank for the cell, and a scope for each agent."""

    version = "google-cloud-aiplatform 2.13.0"

    def connect(self) -> None:
        # The service refuses a fact of 2,048 characters or more. What it generates facts from may be longer.
        self.longest_text = None if self.extract else 2000
        self.max_batch = 30 if self.extract else 10
        drop_variables("GOOGLE_", "GEMINI_", "GCLOUD_", "CLOUDSDK_")
        options = {"base_url": self.endpoint or None, "httpx_client": self.http, "timeout": CALL_TIMEOUT_S * 1000}
        place = {"project": key("MEMCURVE_GOOGLE_PROJECT"), "location": self.setup.settings["location"]}
        self._client = Client(credentials=_credentials(), http_options=options, **place)
        self._banks, self._memories = self._client.memory_banks, self._client.memory_banks.memories

    def prepare(self) -> None:
        self._bank = given(self._banks.create(config={"display_name": self.cell}).name, "bank")

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        place = {"name": self._bank, "scope": {"user_id": tenant}}
        for group in grouped(events, self.setup.settings["unit"] if self.extract else "event"):
            if self.extract:
                self._generate(tenant, group, place)
            else:
                made = self._memories.create(fact=group[0].text, config=_labelled(group), **place)
                self.ids.add(tenant, [(_id(given(made.response, "memory").name), group[0].id)])

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        asked = {"search_query": text, "top_k": k}
        found = self._memories.retrieve(name=self._bank, scope={"user_id": tenant}, similarity_search_params=asked)
        memories = [given(one.memory, "memory") for one in found.page]
        return [Hit(text=one.fact, event_ids=self.events_of(tenant, _id(one.name))) for one in memories]

    def page(self, tenant: str, cursor: str | None) -> ListReply:
        asked = {"page_size": PAGE, "page_token": cursor}
        # Page by page, since iterating the SDK's pager fails on the second.
        found = self._memories.retrieve(name=self._bank, scope={"user_id": tenant}, simple_retrieval_params=asked)
        memories = []
        for memory in (one.memory for one in found.page):
            metadata = {name: value.string_value for name, value in (memory.metadata or {}).items()}
            memories.append(listed(_id(memory.name), memory.fact, self.events_of(tenant, _id(memory.name)), metadata))
        return ListReply(memories=memories, cursor=found.config["page_token"] or None)

    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        for name in (f"{self._bank}/memories/{memory}" for memory in memories):
            if not _checked(self._memories.delete(name=name)).done:
                self.wait_until(partial(self._is_gone, name), "a deletion")

    def empty(self, tenant: str) -> None:
        _checked(self._memories.purge(name=self._bank, filter=f'scope.user_id="{tenant}"', force=True))

    def created(self) -> Iterator[str]:
        def page(cursor: str | None) -> tuple[list[Any], str | None]:
            found = self._banks.list(config={"page_size": PAGE, "page_token": cursor})
            return found.page, found.config["page_token"]

        return (bank.name for bank in every(page) if bank.display_name == self.cell)

    def remove(self, created: str) -> None:
        _checked(self._banks.delete(name=created, force=True))

    def _is_gone(self, name: str) -> bool:
        try:
            self._memories.get(name=name)
        except ClientError as error:
            if error.code == HTTPStatus.NOT_FOUND:
                return True
            raise
        return False

    def _generate(self, tenant: str, group: list[Event], place: dict[str, Any]) -> None:
        turns = [
            {"content": {"role": "model" if one.source == "assistant" else "user", "parts": [{"text": one.text}]}}
            for one in group
        ]
        done = self._memories.generate(direct_contents_source={"events": turns}, config=_labelled(group), **place)
        for change in (_checked(done).response and done.response.generated_memories) or []:
            name = change.memory.name
            if change.action == "DELETED":
                self.ids.drop(tenant, [_id(name)])
            else:
                # The reply has only names, and a single event needs no tracing.
                fact = given(self._memories.get(name=name).fact, "fact") if len(group) > 1 else ""
                self.ids.add(tenant, traced([(_id(name), fact)], group))


def _labelled(group: list[Event]) -> dict[str, Any]:
    """With those labels that hold for all of the events."""
    shared = set.intersection(*(set(labels(event).items()) for event in group))
    return {"metadata": {name: {"string_value": value} for name, value in sorted(shared)}}


def _credentials() -> Any:
    """Never left to the SDK, which would ask the machine's metadata server."""
    secret = required("MEMCURVE_GOOGLE_KEY", "an access token, or the text of a service account's JSON key")
    if not secret.lstrip().startswith("{"):
        return credentials.Credentials(token=key("MEMCURVE_GOOGLE_KEY"))
    scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    return service_account.Credentials.from_service_account_info(json.loads(secret), scopes=scopes)


def _checked(operation: Any) -> Any:
    """The SDK passes over the error of an operation that was done at once."""
    if operation.error:
        raise ServiceError(f"Memory Bank's operation failed: {operation.error}")
    return operation


def _id(name: str) -> str:
    """Replies name the project by its id or by its number."""
    return name.rpartition("/")[2]
