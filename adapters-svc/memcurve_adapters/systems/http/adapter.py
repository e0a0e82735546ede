"""Any HTTP memory service, by a mapping of its routes."""

from collections.abc import Mapping, Sequence

import httpx

from memcurve_adapters.memory import Query, Setup, give_up
from memcurve_adapters.products.mapped.calls import MappingError
from memcurve_adapters.products.mapped.memory import MappedMemory
from memcurve_adapters.products.mapped.replies import Reply, look_up
from memcurve_adapters.products.servers import OutsideServer, quoted, token_headers
from memcurve_adapters.systems.http.mapping import Route, read_routes
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import Event, Hit


class HttpBridge(MappedMemory):
    concurrency = "all"

    def __init__(self, setup: Setup) -> None:
        try:
            super().__init__(setup, read_routes(setup.settings))
        except MappingError as error:
            raise UsageError(str(error)) from None
        self._url = setup.settings["url"]
        self._service = OutsideServer("The service", self._url, token_headers(setup.settings["token_header"]))
        if not self.calls.clear:
            give_up(self, "clear")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        super().store(agent, [event for event in events if event.text.strip()])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        return super().retrieve(agent, query) if query.text.strip() else []

    def send(self, call: Route, agent: str, values: Mapping[str, object]) -> Reply | None:
        path, parts = call.request(values)
        try:
            answer = self._service.send(call.method, path, **parts)
        except httpx.TransportError as error:
            remedy = "Start the service, or correct url"
            raise ConnectionError(f"{self._url} did not answer {call.name}: {error!r}. {remedy}.") from None
        if answer.status_code == call.empty_status:
            return None
        try:
            reply = Reply(answer.text, answer.json())
        except ValueError:
            reply = Reply(answer.text, None)
        if answer.is_success and (not call.ok or look_up(call.ok, reply.data)):
            return reply
        # A server's own failure is never an empty result, whatever it says.
        if answer.status_code < 500 and call.empty and call.empty.search(answer.text):
            return None
        raise self._service.failure(answer, call.name, self._remedy(call, answer))

    def quote(self, agent: str, text: str) -> str:
        return quoted(text)

    def close(self) -> None:
        self._service.close()
        self.ids.close()

    def _remedy(self, call: Route, answer: httpx.Response) -> str:
        place = next(f"routes.{name}" for name, one in self.calls.mapped.items() if one is call)
        if answer.is_success:
            return f"That fails {place}.ok."
        if answer.is_redirect:
            return f"Redirects are not followed. Give the final address in url and {place}.path."
        if answer.status_code == 404 and call is not self.calls.store:
            return f"Correct {place}.path, or set {place}.empty_status if this means that there is nothing."
        if answer.status_code in (401, 403):
            return "Check token_header against the service's docs."
        return f"Check {place} against the service's docs." if answer.is_client_error else ""
