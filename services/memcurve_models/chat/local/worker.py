"""Runs a language model greedily. It needs torch and transformers, and nothing of the lab.

    echo '{"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 20}' | python worker.py MODEL [DTYPE]

The first line of output describes the model. Then each line of input gets one line of output, all in JSON.
A request may also have `tools`, `start` (the reply's given beginning), `stops`, `one_object` and `window`.
A list of requests is a batch, and gets a list of replies.
"""

import json
import os
import re
import secrets
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

_FIRST_CUTS = (64, 128, 256)
_CHUNK = 512
_BATCH_TOKENS = 16_384
_CLEAR_LEAD = 0.01
"""A batch rounds otherwise, which moves a logit by far less than this in float32, but not in half precision."""


class Prompts:
    """Only the template's own control tokens become such. The same text in a message is spelt out."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._controls = {
            token.content: number
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special or re.fullmatch(r"<.+>|\[.+\]", token.content)
        }
        longest_first = sorted(self._controls, key=len, reverse=True)
        self._control = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        backend = tokenizer.backend_tokenizer
        bare = json.loads(backend.to_str()) | {"added_tokens": [], "truncation": None, "padding": None}
        self._bare = type(backend).from_str(json.dumps(bare))
        self._mark = secrets.token_hex(8)

    def encode(self, messages: list[Any], tools: list[Any] | None, start: str) -> list[int]:
        hidden: list[str] = []
        messages, tools = self._hide(messages, hidden), self._hide(tools, hidden)
        text = self._tokenizer.apply_chat_template(
            messages, tools=tools, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        text += start
        if not hidden:
            return list(self._tokenizer(text, add_special_tokens=False, truncation=False)["input_ids"])
        ids = []
        for place, piece in enumerate(self._control.split(text)):
            if place % 2:
                ids.append(self._controls[piece])
            else:
                plain = re.sub(rf"{self._mark}(\d+)x", lambda found: hidden[int(found[1])], piece)
                ids += self._bare.encode(plain, add_special_tokens=False).ids
        return ids

    def _hide(self, value: Any, hidden: list[str]) -> Any:
        def marked(found: re.Match[str]) -> str:
            hidden.append(found[0])
            return f"{self._mark}{len(hidden) - 1}x"

        if isinstance(value, dict):
            return {self._hide(key, hidden): self._hide(item, hidden) for key, item in value.items()}
        if isinstance(value, list):
            return [self._hide(item, hidden) for item in value]
        return self._control.sub(marked, value) if isinstance(value, str) else value


@dataclass
class Writing:
    """A reply under way."""

    request: dict[str, Any]
    prompt: list[int]
    limit: int
    written: list[int] = field(default_factory=list)
    saved_s: float = 0
    """What reuse saved in reading the prompt."""
    reply: dict[str, Any] | None = None


class Model:
    def __init__(self, source: str, dtype: str) -> None:
        self._gpu = torch.cuda.is_available()
        self._dtype = dtype or (
            ("bfloat16" if torch.cuda.is_bf16_supported() else "float16") if self._gpu else "float32"
        )
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is no instruction-tuned model")
        self._prompts = Prompts(self._tokenizer)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            source, dtype=getattr(torch, self._dtype), use_safetensors=True, trust_remote_code=False
        )
        self._model = model.to("cuda" if self._gpu else "cpu").eval()
        self._window = model.config.get_text_config().max_position_embeddings
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        self._cache: Any = None
        self._chunks: list[tuple[list[int], float]] = []
        """The chunks of the last prompt that the cache holds, and the seconds that each took."""

    def describe(self) -> dict[str, Any]:
        template = str(self._tokenizer.chat_template)
        return {
            "device": torch.cuda.get_device_name() if self._gpu else "cpu",
            "dtype": self._dtype,
            "window": self._window,
            "parameters": self._model.num_parameters(),
            "batches": self._batches(),
            "takes_tools": "tools" in template,
            "tags_calls": "<tool_call>" in template,
            "versions": f"torch {torch.__version__}, transformers {transformers.__version__}",
        }

    def answer(self, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        started, begun = time.perf_counter(), [self._begin(request) for request in requests]
        writings = [one for one in begun if isinstance(one, Writing)]
        if self._gpu:
            torch.cuda.reset_peak_memory_stats()
        with torch.inference_mode():
            size = _BATCH_TOKENS // max((len(one.prompt) + one.limit for one in writings), default=1)
            if min(size, len(writings)) > 1 and self._batches():
                for start in range(0, len(writings), size):
                    self._write_together(writings[start : start + size])
            for writing in (one for one in writings if not one.reply):
                token = self._start(writing)
                while self._goes_on(writing, token):
                    token = self._next([token])
        seconds = time.perf_counter() - started
        shared = {
            "concurrency": len(writings),
            "vram_peak_bytes": torch.cuda.max_memory_allocated() if self._gpu else None,
        }
        # As if nothing had been reused, or a call's time would depend on the call before it.
        return [
            one if isinstance(one, dict) else {**(one.reply or {}), **shared, "seconds": seconds + one.saved_s}
            for one in begun
        ]

    def _begin(self, request: dict[str, Any]) -> Writing | dict[str, Any]:
        try:
            ids = self._prompts.encode(request["messages"], request.get("tools"), request.get("start", ""))
        except Exception as error:  # A template raises what it likes.
            return {"refused": f"its chat template does not take these messages ({error})"}
        window = request.get("window") or self._window
        if len(ids) + (request.get("max_tokens") or 1) > window:
            return {"too_long": len(ids)}
        return Writing(request, ids, request.get("max_tokens") or min(window - len(ids), 2048))

    def _batches(self) -> bool:
        """Whether a batch can be held to the replies of one at a time. Some rotary scalings follow its longest row."""
        config = self._model.config.get_text_config()
        rotary = str(getattr(config, "rope_parameters", ""))
        plain = _is_plain(transformers.DynamicCache(config=config))
        return self._dtype == "float32" and plain and not re.search("dynamic|longrope", rotary)

    def _start(self, writing: Writing) -> int:
        if self._gpu:
            self.forget()
        writing.written = []
        token, writing.saved_s = self._read(writing.prompt)
        return token

    def _write_together(self, writings: list[Writing]) -> None:
        """Each prompt is read alone, and the replies are written in step. One that meets a near tie is left undone."""
        rows, states = [], []
        for writing in writings:
            if self._goes_on(writing, self._start(writing)):
                rows.append(writing)
                states.append([(layer.keys, layer.values) for layer in self._cache.layers])
        if not rows:
            return
        width, device, cache = max(len(one.prompt) for one in rows), self._model.device, transformers.DynamicCache()
        for number, layer in enumerate(zip(*states, strict=True)):
            keys, values = (
                torch.cat([torch.nn.functional.pad(one, (0, 0, width - one.shape[2], 0)) for one in parts])
                for parts in zip(*layer, strict=True)
            )
            cache.update(keys, values, number)
        states.clear()
        mask = torch.tensor(
            [[place >= width - len(one.prompt) for place in range(width)] for one in rows], device=device
        )
        while rows:
            mask = torch.nn.functional.pad(mask, (0, 1), value=True)
            logits = self._model(
                input_ids=torch.tensor([one.written[-1:] for one in rows], device=device),
                attention_mask=mask,
                position_ids=mask.sum(1, keepdim=True) - 1,
                past_key_values=cache,
                use_cache=True,
            ).logits
            best, tokens = (part.tolist() for part in logits[:, -1].topk(2))
            clear = (row for row, (first, second) in enumerate(best) if first - second > _CLEAR_LEAD)
            if len(kept := [row for row in clear if self._goes_on(rows[row], tokens[row][0])]) < len(rows):
                rows, mask = [rows[row] for row in kept], mask[kept]
                cache.batch_select_indices(torch.tensor(kept, dtype=torch.long, device=device))

    def forget(self) -> None:
        self._cache, self._chunks = None, []

    def _read(self, ids: list[int]) -> tuple[int, float]:
        """The first token of the reply, and the seconds that reuse saved.

        On the CPU a prompt is read in chunks that end at fixed places, and only whole chunks of the last prompt are
        reused. So the arithmetic, and with it the reply, is the same whatever was asked before.
        """
        cuts = [] if self._gpu else [cut for cut in (*_FIRST_CUTS, *range(_CHUNK, len(ids), _CHUNK)) if cut < len(ids)]
        chunks = [ids[begin:end] for begin, end in zip([0, *cuts], [*cuts, len(ids)], strict=True)]
        shared = 0
        while shared < min(len(chunks) - 1, len(self._chunks)) and self._chunks[shared][0] == chunks[shared]:
            shared += 1
        # A sliding window or a recurrent state cannot be wound back.
        if shared and _is_plain(self._cache):
            del self._chunks[shared:]
            if surplus := self._cache.get_seq_length() - cuts[shared - 1]:
                self._cache.crop(-surplus)
        else:
            self.forget()
        saved_s = sum(seconds for _, seconds in self._chunks)
        for chunk in chunks[len(self._chunks) :]:
            started = time.perf_counter()
            token = self._next(chunk)
            self._chunks.append((chunk, time.perf_counter() - started))
        return token, saved_s

    def _goes_on(self, writing: Writing, token: int) -> bool:
        """Adds the token, or ends the reply."""
        ended, count = token in self._ends, len(writing.written) + 1
        if not ended:
            writing.written.append(token)
        text = writing.request.get("start", "") + self._tokenizer.decode(writing.written, skip_special_tokens=True)
        end = len(text) if ended else _end_of(text, writing.request)
        if end is None and count < writing.limit:
            return True
        sizes = {"prompt_tokens": len(writing.prompt), "completion_tokens": count}
        writing.reply = {"text": text[:end], "cut_short": end is None, **sizes}
        return False

    def _next(self, ids: list[int]) -> int:
        tensor = torch.tensor([ids], device=self._model.device)
        output = self._model(input_ids=tensor, past_key_values=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.past_key_values
        return int(output.logits[0, -1].argmax())


def _is_plain(cache: Any) -> bool:
    return all(type(layer).__name__ == "DynamicLayer" for layer in getattr(cache, "layers", None) or [None])


def _end_of(text: str, request: dict[str, Any]) -> int | None:
    if found := [place for stop in request.get("stops", []) if (place := text.find(stop)) >= 0]:
        return min(found)
    if request.get("one_object") and "}" in text[-16:]:
        with suppress(ValueError):
            return json.JSONDecoder().raw_decode(text, text.index("{"))[1]
    return None


def _answered(model: Model, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A batch that fails, as for want of memory, is tried one at a time."""
    try:
        return model.answer(requests)
    except Exception as error:
        failure = {"error": f"{type(error).__name__}: {error}"}
    model.forget()
    return [failure] if len(requests) == 1 else [_answered(model, [request])[0] for request in requests]


def main() -> None:
    # Whatever a library prints must not enter the protocol.
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)
        try:
            model = Model(sys.argv[1], "".join(sys.argv[2:3]))
        except Exception as error:
            print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=output)
            return
        print(json.dumps(model.describe()), file=output, flush=True)
        for line in sys.stdin.buffer:
            asked = json.loads(line)
            replies = _answered(model, asked if isinstance(asked, list) else [asked])
            print(json.dumps(replies if isinstance(asked, list) else replies[0]), file=output, flush=True)


if __name__ == "__main__":
    main()
