"""`python -m tests.products.chat_sample [SYSTEM…]` measures the calls to a chat model that `--dry-run` reckons with.

It installs each product. Without names, it takes all that need chat.
"""

import json
import sys
import tempfile
from pathlib import Path

from memcurve.models.samples import CHAT_SAMPLES, SESSION_EVENTS, Calls, CallSample, Storing
from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.tokens import count_tokens
from memcurve_models.chat.backend import ChatRequest
from memcurve_workloads.synthetic import SyntheticWorld

EVENTS, JOINED, QUERIES, SINGLES = SESSION_EVENTS, 10, 2, 8


def measure(system, settle):
    """Of a running product: long events and short ones, each for an agent of its own."""
    texts = [event.text for event in SyntheticWorld(0).events(0, 0, EVENTS * JOINED)]
    batch = system.http.get("/v1/info").json().get("max_batch") or EVENTS

    def stored(agent, events, batch=batch):
        system.models.chats.clear()
        for start in range(0, len(events), batch):
            system.store(agent, {f"e{place}": text for place, text in enumerate(events[start : start + batch], start)})
        settle(system, agent)
        size = round(sum(map(count_tokens, events)) / len(events), 1)
        return Storing(event_tokens=size, **_calls(system, len(events)))

    long = stored("sample-long", [" ".join(texts[at : at + JOINED]) for at in range(0, len(texts), JOINED)])
    short = stored("sample-short", texts[:EVENTS])
    longest = max((_prompt_tokens(request) for request, _ in system.models.chats), default=0)
    system.models.chats.clear()
    for text in texts[:QUERIES]:
        system.hits("sample-short", text)
    query = Calls(**_calls(system, QUERIES))
    alone = Calls(**dict(stored("sample-alone", texts[:SINGLES], 1))) if short.calls < 1 else None
    for agent in ("sample-long", "sample-short", *["sample-alone"] * bool(alone)):
        system.post("clear", agent=agent)
    version = system.manifest.product.version
    return CallSample(version=version, longest_prompt_tokens=longest, short=short, long=long, query=query, alone=alone)


def _calls(system, served):
    chats = system.models.chats
    totals = {
        "calls": len(chats),
        "prompt_tokens": sum(_prompt_tokens(request) for request, _ in chats),
        "completion_tokens": sum(_completion_tokens(reply.raise_for_status()) for _, reply in chats),
    }
    return {name: round(total / served, 2) for name, total in totals.items()}


def _prompt_tokens(body):
    request = ChatRequest.model_validate(body)
    shapes = [json.dumps(shape) for shape in (body.get("tools"), request.reply_schema) if shape]
    return sum(map(count_tokens, [*(message.text for message in request.messages), *shapes]))


def _completion_tokens(reply):
    # A stream's first chunk has the whole message.
    choice = json.loads(reply.text.removeprefix("data: ").partition("\n\n")[0])["choices"][0]
    message = choice.get("message") or choice["delta"]
    arguments = [call["function"]["arguments"] for call in message.get("tool_calls", [])]
    return sum(map(count_tokens, [message["content"] or "", *arguments]))


def main():
    from tests.products.harness import product, settle  # It imports this module.

    for name in sys.argv[1:] or [name for name, system in packaged_systems().items() if "chat" in system.models]:
        with tempfile.TemporaryDirectory() as folder, product(name, Path(folder)) as system:
            sample = measure(system, settle).model_dump(exclude_none=True)
        samples = json.loads(CHAT_SAMPLES.read_text()) | {name: sample}
        lines = (f"  {json.dumps(system)}: {json.dumps(samples[system])}" for system in sorted(samples))
        CHAT_SAMPLES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(name, sample)


if __name__ == "__main__":
    main()
