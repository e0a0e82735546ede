"""LlamaIndex's FactExtractionMemoryBlock, one for each agent."""

import sys
from collections.abc import Sequence
from importlib.metadata import version

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import FactExtractionMemoryBlock
from llama_index.llms.openai_like import OpenAILike

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, role
from memcurve_adapters.products.loop import wait
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply


def message_of(event: Event) -> ChatMessage:
    return ChatMessage(event.text, role=role(event))


class FactBlocks(Memory):
    max_batch = 30
    concurrency = "agents"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._model = OpenAILike(model="default", is_chat_model=True)
        self._blocks: dict[str, FactExtractionMemoryBlock] = {}
        self.version = f"llama-index-core {version('llama-index-core')}"
        self.audit_origins = {"inspectability": "native"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        block = self._blocks.setdefault(agent, FactExtractionMemoryBlock(llm=self._model))
        for group in grouped(events, self.setup.settings["unit"]):
            wait(block.aput(list(map(message_of, group))))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        facts = wait(self._blocks[agent].aget([ChatMessage(query.text)])) if agent in self._blocks else ""
        return [Hit(text=facts)] if facts else []

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        facts = self._blocks[agent].facts if agent in self._blocks else []
        return ListReply(memories=[ListedMemory(id=str(number), text=fact) for number, fact in enumerate(facts)])

    def snapshot_size(self, agent: str | None) -> SizeReply:
        blocks = [block for name, block in self._blocks.items() if agent in (None, name)]
        held = sum(sys.getsizeof(fact) for block in blocks for fact in block.facts)
        return SizeReply(components=[Component(name="facts", kind="payload", where="ram", bytes=held)], agent=agent)

    def clear(self, agent: str) -> None:
        self._blocks.pop(agent, None)
