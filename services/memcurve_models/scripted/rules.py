"""What the scripted model answers to each caller. A rule gives None for any prompt that is not its caller's."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memcurve_models.embedder import identity_of

_MOST_FOUND = 50
_LOG_LINE = re.compile(r"^(?:user|assistant|system|tool|web): (.+)", re.MULTILINE)
_FIRST_NOTE = re.compile(r"\[\d+\] \([^)]*\) (.*)")
_NEW_FACT = re.compile(r"^\[(F\d+)\] (.*?)(?: \((?:occurred_start|occurred_end|mentioned_at)=.*\))?$", re.MULTILINE)
_SESSION = re.compile(r"<session_[^>]+>\n(.*)</session_", re.DOTALL)
_TURN_START = re.compile(r"^(?:=+ \w+ Message =+|(?:\[\S+\] )?(?:(?:user|assistant|system|tool|web): )?)", re.MULTILINE)
_FACTS_TO_FILE = re.compile(r"deleted in the memory\.\s+```\s+(\[.*\])\s+```")
_LONGEST_SUMMARY = 5000
_NOTE = re.compile(r"^\[(\d+)\] \([^)]*\) (.*)", re.MULTILINE)
_LONGEST_QUOTE = 300
_NEW_MESSAGES = "【待提取的新消息】"
_MESSAGE_START = re.compile(r"^\[(\S+)\] \[\w+\] \[\S+\]: ", re.MULTILINE)
_NEW_MEMORY = re.compile(r"条新记忆 \(record_id: (\S+)\)")
_NUMBERED_MESSAGE = re.compile(r"^\[(\d+)\]\[\w+\]\[\w+\]: (.*)", re.MULTILINE)
_EPISODE_MESSAGE = re.compile(r'^ +"content": (.*?)\n {16}}', re.DOTALL | re.MULTILINE)
_DATED_SPEAKER = re.compile(r"^\[\w+ @ [^]]+\]$", re.MULTILINE)
_HEADING = "# Notes"
# TrustGraph sends its system prompt at the head of the user's turn.
_TRUSTGRAPH_SYSTEM = "You build and consult a knowledge graph.\n\n"
_LONGEST_MEMORY = 500
_LONGEST_FACT = 300


class Turn(NamedTuple):
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str
    calls: Sequence[str] = ()
    """The tools that an assistant's turn called."""


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call."""

    name: str
    arguments: Mapping[str, Any]


Answer = str | Mapping[str, Any] | Call | Sequence[Call]
"""Text, an object that is sent as JSON, or tool calls."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    turns: Sequence[Turn]
    wants_json: bool = False
    schema: Mapping[str, Any] | None = None
    """Of `response_format`, if that has one."""
    tools: Mapping[str, Mapping[str, Any]]
    """Each tool that may be called, with the schema of its arguments."""
    must_call: bool = False

    @property
    def system(self) -> str:
        return "\n".join(turn.text for turn in self.turns if turn.role == "system")

    @property
    def user(self) -> str:
        """The last user turn."""
        return next((turn.text for turn in reversed(self.turns) if turn.role == "user"), "")

    @property
    def text(self) -> str:
        """All turns."""
        return "\n".join(turn.text for turn in self.turns)

    @property
    def titles(self) -> set[str]:
        """The names of the tools, and the title of the schema: often all that is needed to know a caller."""
        return {*self.tools, *([str(self.schema["title"])] if self.schema and "title" in self.schema else [])}


def agno(prompt: Prompt) -> Answer | None:
    """Agno's memory manager. Each message is added as one memory, and a search ranks by shared words."""
    if prompt.system.startswith("You are a Memory Manager that is responsible"):
        facts = _facts_said(prompt.turns) if prompt.turns[-1].role != "tool" else []
        return [Call("add_memory", {"memory": fact}) for fact in facts] or "Done."
    if prompt.system.startswith("Your task is to search through user memories"):
        asked = _words(prompt.user.partition("query: ")[2])
        shared = {key: len(asked & _words(text)) for key, text in re.findall(r"ID: (\S+)\nMemory: (.*)", prompt.system)}
        return {"memory_ids": sorted(filter(shared.get, shared), key=lambda key: -shared[key])[:_MOST_FOUND]}
    return None


def coding(prompt: Prompt) -> Answer | None:
    """The coding suite's agent: saves each line of a log, and answers with the first note that a search gives."""
    if "You are a coding agent. Between sessions you keep nothing" not in prompt.system:
        return None
    last = prompt.turns[-1]
    if "remember" in prompt.tools:
        notes = _LOG_LINE.findall(last.text) if last.role == "user" else []
        return [Call("remember", {"note": note}) for note in notes] or "Done."
    if last.role == "user":
        return Call("search", {"query": last.text.partition("\n")[2]})
    return note[1] if (note := _FIRST_NOTE.match(last.text)) else "I don't know."


def cognee(prompt: Prompt) -> Answer | None:
    """Cognee: each chunk is one edge between two of its words."""
    # For a model that it does not know, it puts the schema in the prompt.
    if "KnowledgeGraph" not in prompt.titles and '"source_node_id"' not in prompt.text:
        return None
    fact = _fact_in(next(turn.text for turn in prompt.turns if turn.role == "user"))
    names = _ends_of(fact)
    ends = dict(zip(("source_node_id", "target_node_id"), names, strict=False))
    return {
        "nodes": [{"id": name, "name": name, "type": "Word", "description": name} for name in names],
        "edges": [ends | {"relationship_name": "mentions", "description": fact}] if ends else [],
    }


def crewai(prompt: Prompt) -> Answer | None:
    """CrewAI's memory. Each line is one memory of middling importance, and none is merged."""
    if prompt.system.startswith("You extract discrete, reusable memory statements"):
        return {"memories": _facts_by_line(_between(prompt.user, "Content:\n", "\n\nExtract memory statements"))}
    if prompt.system.startswith("You analyze content to be stored in a hierarchical memory"):
        return {"suggested_scope": "/", "categories": [], "importance": 0.5}
    if prompt.system.startswith("You are comparing new content against existing memories"):
        return {"actions": [], "insert_new": True}
    if prompt.system.startswith("You analyze a query for searching memory"):
        return {"complexity": "simple", "recall_queries": _facts_in(_between(prompt.user, "Query: ", "\n\nAvailable"))}
    return None


def everos(prompt: Prompt) -> Answer | None:
    """EverOS: a session is one episode, with a line and a fact for each message. The profile stays empty."""
    if not prompt.user.lstrip().startswith("**CRITICAL LANGUAGE RULE**"):
        return None
    if '"should_wait"' in prompt.user:
        return {"reasoning": "It is one episode.", "boundaries": [], "should_wait": False}
    if '\n- EPISODE_TEXT: "' in prompt.user:
        facts = _facts_by_line(_between(prompt.user, '\n- EPISODE_TEXT: "', '"\n- TIME: "'))
        found = {"time": "unknown", "atomic_fact": facts}
        return {"event_log": found, "atomic_facts": found}
    if "\nConversation content:\n" in prompt.user:
        messages = _EPISODE_MESSAGE.findall(_between(prompt.user, "Conversation content:", "Custom instructions:"))
        return {"title": "Notes", "content": "\n".join(map(_fact_in, messages)) or "Nothing was said."}
    return {"explicit_info": [], "implicit_traits": [], "operations": []}


def graphiti(prompt: Prompt) -> Answer | None:
    """Graphiti: each message is one fact between two of its words. Nothing is ever a duplicate or contradicted."""
    if "ExtractedEntities" in prompt.titles:
        names = _ends_of(_fact_in(_section(prompt, "CURRENT MESSAGE") or _section(prompt, "TEXT")))
        return {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]}
    if "ExtractedEdges" in prompt.titles:
        fact = _fact_in(_section(prompt, "CURRENT_MESSAGE"))
        ends = dict(zip(("source_entity_name", "target_entity_name"), _ends_of(fact), strict=False))
        return {"edges": [ends | {"relation_type": "MENTIONS", "fact": fact}] if ends else []}
    if "NodeResolutions" in prompt.titles:
        entities = json.loads(_section(prompt, "ENTITIES"))
        unmatched = [{"id": one["id"], "name": one["name"], "duplicate_candidate_id": -1} for one in entities]
        return {"entity_resolutions": unmatched}
    if "EdgeDuplicate" in prompt.titles:
        return {"duplicate_facts": [], "contradicted_facts": []}
    if "EdgeTimestamps" in prompt.titles:
        return {"valid_at": None, "invalid_at": None}
    if "SummarizedEntities" in prompt.titles:
        return {"summaries": []}
    return None


def _section(prompt: Prompt, tag: str) -> str:
    found = re.search(rf"^<{tag}>\n(.*?)\n</{tag}>", prompt.user, re.DOTALL | re.MULTILINE)
    return _TURN_START.sub("", found[1], count=1) if found else ""


def hindsight(prompt: Prompt) -> Answer | None:
    """Hindsight: each line of a chunk is one fact, and each fact gives an observation that repeats it."""
    if "Extract facts from the following chunk." in prompt.user:
        lines = map(_fact_in, _facts_by_line(prompt.user.partition("\nContent:\n")[2]))
        unknown = dict.fromkeys(("when", "where", "who", "why"), "N/A")
        return {
            "facts": [{"what": fact, "fact_type": "world", "entities": _ends_of(fact), **unknown} for fact in lines]
        }
    if "### New facts" in prompt.user and "### Existing observations" in prompt.user:
        new = {"kind": "lasting", "existing": [], "adds": "yes"}
        facts = _NEW_FACT.findall(prompt.user)
        return {"facts": [{"fact_id": name, "about": text, "new": [text], **new} for name, text in facts]}
    if '"title": "_DedupDecision"' in prompt.system:
        return {"action": "keep"}
    return None


def knowledge(prompt: Prompt) -> Answer | None:
    """The knowledge suite's agent: takes the option that the notes name first, and otherwise the first on offer."""
    if not prompt.system.startswith("Choose one option for the task."):
        return None
    notes, _, task = prompt.turns[1].text.rpartition("\n\nTask: ")
    options = task.rpartition("Options: ")[2].split(" | ")
    return min((option for option in options if option in notes), key=notes.index, default=options[0])


def langmem(prompt: Prompt) -> Answer | None:
    """LangMem's memory manager, which joins a speaker's messages. Each line is one memory, and none is patched."""
    if "You are a memory subroutine for an AI." not in prompt.system:
        return None
    facts = _facts_by_line("".join(_SESSION.findall(prompt.user)))
    return [Call("Memory", {"content": fact}) for fact in facts] or "Nothing new."


def lightrag(prompt: Prompt) -> Answer | None:
    """LightRAG: each chunk is one relation between two of its words, and a question's words are its keywords."""
    if prompt.user.startswith("---Role---\nYou are an expert keyword extractor"):
        asked = _between(prompt.user, "\nUser Query: ", "\n\n---Output---")
        return {"high_level_keywords": _facts_in(asked), "low_level_keywords": _ends_of(asked)}
    if prompt.user.startswith("---Role---\nYou are a Knowledge Graph Specialist, proficient in data curation"):
        return _fact_in(_between(prompt.user, "Description List:\n\n```", "```"))
    if not prompt.system.startswith("---Role---\nYou are a Knowledge Graph Specialist responsible for extracting"):
        return None
    # Its second look at a chunk has no input text, and so adds nothing.
    fact = _fact_in(_between(prompt.user, "---Input Text---\n```", "```"))
    ends = _ends_of(fact.partition(": ")[2])
    rows = [("entity", name, "Other", fact) for name in ends] + [("relation", *ends, "mentions", fact)] * bool(ends)
    return "\n".join([*map("<|#|>".join, rows), "<|COMPLETE|>"])


def llamaindex(prompt: Prompt) -> Answer | None:
    """LlamaIndex's fact block. Each message is one fact, and condensing keeps the newer half of the limit."""
    if prompt.user.startswith("You are a precise fact extraction system"):
        facts = _facts_said(prompt.turns[:-1])
    elif prompt.user.startswith("You are a precise fact condensing system"):
        limit = int(re.findall(r"fewer than (\d+) facts", prompt.user)[0])
        held = re.findall("<fact>(.*?)</fact>", _between(prompt.user, "<existing_facts>", "</existing_facts>"))
        facts = held[-(limit // 2) :]
    else:
        return None
    return f"<facts>{''.join(f'<fact>{fact}</fact>' for fact in facts)}</facts>"


def mem0(prompt: Prompt) -> Answer | None:
    """mem0 2's extraction, and the two calls of mem0 1. Each message is added as one fact, and nothing is revised."""
    if "You are a Memory Extractor" in prompt.system:
        message = _between(prompt.user, "## New Messages\n", "## Observation Date").partition(": ")[2]
        return {"memory": [{"id": "0", "text": fact} for fact in _facts_in(message)]}
    if prompt.system.startswith("You are a Personal Information Organizer"):
        return {"facts": _facts_in(prompt.user.partition("user: ")[2])}
    if prompt.user.startswith("You are a smart memory manager") and (facts := _FACTS_TO_FILE.search(prompt.user)):
        return {"memory": [{"id": "new", "text": fact, "event": "ADD"} for fact in ast.literal_eval(facts[1])]}
    return None


def memforge(prompt: Prompt) -> Answer | None:
    """MemForge's summary of a batch of events."""
    if not prompt.system.startswith("You are a memory consolidation engine"):
        return None
    events = _between(prompt.user, "<memory_events>", "</memory_events>").split("\n\n---\n\n")
    facts = [fact for event in events for fact in _facts_in(event)]
    return {"summary": " ".join(facts)[:_LONGEST_SUMMARY] or "Nothing happened.", "keyFacts": facts[:10]}


def openviking(prompt: Prompt) -> Answer | None:
    """OpenViking's extraction, which is answered with a program. Each message is one event."""
    if not prompt.system.lstrip().startswith("You are a memory extraction and maintenance agent"):
        return None
    calls = [
        f"sdk.create_events(event_name='e{identity_of(fact)[:12]}', goal='note', summary={fact!r}, ranges='{place}')"
        for place, text in _NUMBERED_MESSAGE.findall(prompt.turns[1].text)
        for fact in _facts_in(text)
    ]
    return "\n".join([*calls, "sdk.commit()"])


def questions(prompt: Prompt) -> Answer | None:
    """For `memcurve questions`: the note with its longest word left out."""
    if not prompt.system.startswith("Write one question that the note answers"):
        return None
    note = next(turn.text for turn in reversed(prompt.turns) if turn.role == "user" and turn.text.startswith("Note: "))
    words = re.findall(r"\w+", note.removeprefix("Note: "))[:40]
    if len(words) < 3:
        return "NONE"
    gap = max(words, key=len)
    return f"Question: Fill the gap in {' '.join('_' if word == gap else word for word in words)}?\nAnswer: {gap}"


def reader(prompt: Prompt) -> Answer | None:
    """The lab's reader and judge: quotes the note that shares most words with the question, and accepts equal text."""
    if prompt.system.startswith("Grade a proposed answer "):
        case = json.loads(prompt.turns[1].text)
        return "yes" if _words(case.get("point") or case["reference"]) <= _words(case["proposed"]) else "no"
    if prompt.system.startswith("Match what a proposed answer lists"):
        case = json.loads(prompt.turns[1].text)
        found = sorted((case["proposed"].find(event), int(number)) for number, event in case["events"].items())
        return json.dumps([number for place, number in found if place >= 0])
    if not prompt.system.startswith("Answer the question from the numbered notes"):
        return None
    notes, _, question = prompt.turns[3].text.rpartition("Question: ")
    asked = {word for word in _words(question) if len(word) > 3}
    number, text = max(_NOTE.findall(notes), key=lambda note: len(asked & _words(note[1])), default=("0", ""))
    quote = text[:_LONGEST_QUOTE] if asked & _words(text) else None
    if prompt.wants_json:
        return {"answer": quote, "cites": [int(number)] if quote else []}
    return quote or "Not mentioned"


def reme(prompt: Prompt) -> Answer | None:
    """ReMe's agents. A note has a line for each message, under one heading, and no tags."""
    writes = prompt.system.startswith("You are an automatic memory system.")
    if not (writes or prompt.system.startswith("You maintain entity-oriented memory tags")):
        return None
    if any(turn.calls for turn in prompt.turns):
        return "Done."
    task = next(turn.text for turn in prompt.turns if turn.role == "user")
    given = dict(re.findall(r"^(Today|Session ID|Target path): (.*)", task.partition("\n\n")[0], re.MULTILINE))
    if not writes:
        field = _between(task, "this document's `", "` field")
        return Call("frontmatter_update", {"path": given["Target path"], "metadata": {field: []}})
    messages = _DATED_SPEAKER.split(_between(task, "# Recent Conversation", "# Your Task"))
    body = "\n".join([_HEADING, *(f"- {fact}" for message in messages for fact in _facts_in(message))])
    if path := given.get("Target path"):
        return Call("edit", {"path": path, "old": _HEADING, "new": body})
    note = {"name": f"note-{identity_of(task)[:12]}", "description": "A conversation.", "content": body}
    return Call("daily_write", note | {"session_id": given["Session ID"], "date": given["Today"]})


def tencentdb(prompt: Prompt) -> Answer | None:
    """TencentDB Agent Memory's extraction of facts, and its search for conflicts. Its prompts are Chinese."""
    if _NEW_MESSAGES in prompt.user:
        _, *parts = _MESSAGE_START.split(prompt.user.partition(_NEW_MESSAGES)[2])
        messages = dict(zip(parts[::2], parts[1::2], strict=True))
        memories = [
            {"content": fact, "type": "episodic", "priority": 80, "source_message_ids": [message], "metadata": {}}
            for message, text in messages.items()
            for fact in _facts_in(text)
        ]
        return json.dumps([{"scene_name": "conversation", "message_ids": list(messages), "memories": memories}])
    if records := _NEW_MEMORY.findall(prompt.user):
        return json.dumps([{"record_id": record, "action": "store", "target_ids": []} for record in records])
    return None


def trustgraph(prompt: Prompt) -> Answer | None:
    """TrustGraph, with the lab's prompts: each chunk defines one of its words, and joins that to another."""
    if not prompt.user.startswith(_TRUSTGRAPH_SYSTEM):
        return None
    task = prompt.user.removeprefix(_TRUSTGRAPH_SYSTEM)
    if task.startswith("Name the entities"):
        return _fact_in(_between(task, "<question>\n", "\n</question>")) or "nothing"
    if task.startswith("Answer the question"):
        first = _between(task, "<statements>\n", "</statements>").partition("\n")[0]
        return first.split(" | ", 2)[-1].strip() or "I do not know."
    fact = _fact_in(_between(task, "<text>\n", "\n</text>"))
    ends = _ends_of(fact)
    if task.startswith("Define the entities"):
        return json.dumps({"entity": ends[-1] if ends else fact, "definition": fact}) if fact else ""
    if task.startswith("List the relationships"):
        edge = dict(zip(("subject", "object"), ends, strict=False)) | {"predicate": "mentions", "object-entity": True}
        return json.dumps(edge) if ends else ""
    return None


RULES = (
    agno,
    coding,
    cognee,
    crewai,
    everos,
    graphiti,
    hindsight,
    knowledge,
    langmem,
    lightrag,
    llamaindex,
    mem0,
    memforge,
    openviking,
    questions,
    reader,
    reme,
    tencentdb,
    trustgraph,
)
"""Asked in this order."""


def _facts_in(message: str) -> list[str]:
    """The message itself as its one fact, on one line and cut short. A blank message has none."""
    fact = " ".join(message.replace("\0", " ").split())[:_LONGEST_MEMORY]
    return [fact] if fact else []


def _facts_said(turns: Sequence[Turn]) -> list[str]:
    return [fact for turn in turns if turn.role in ("user", "assistant") for fact in _facts_in(turn.text)]


def _facts_by_line(conversation: str) -> list[str]:
    """Without the times and roles that start its turns."""
    return [fact for line in _TURN_START.sub("", conversation).split("\n") for fact in _facts_in(line)]


def _between(text: str, start: str, end: str) -> str:
    """From the first `start` to the last `end` after it."""
    return text.partition(start)[2].rpartition(end)[0]


def _fact_in(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_FACT]


def _ends_of(fact: str) -> list[str]:
    """Two things for a fact to join: its first and last distinct words of three letters or more. Or none."""
    words = list(dict.fromkeys(re.findall(r"[^\W\d_]{3,}", fact.lower())))
    return [words[0], words[-1]] if len(words) > 1 else []


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
