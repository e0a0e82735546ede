"""Runs a language model greedily. It needs torch and transformers, and nothing of the lab.

    echo '{"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 20}' | python worker.py MODEL [DTYPE]

The first line of output describes the model. Then each line of input gets one line of output, all in JSON.
A request may also have `tools`, `start` (the reply's given beginning), `stops`, `one_object` and `window`.
"""

import json
import os
import re
import secrets
import sys
import time
from contextlib import suppress
from typing import Any

import torch
import transformers

_FIRST_CUTS = (64, 128, 256)
_CHUNK = 512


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
            "takes_tools": "tools" in template,
            "tags_calls": "<tool_call>" in template,
            "versions": f"torch {torch.__version__}, transformers {transformers.__version__}",
        }

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        started, start = time.perf_counter(), request.get("start", "")
        try:
            ids = self._prompts.encode(request["messages"], request.get("tools"), start)
        except Exception as error:  # A template raises what it likes.
            return {"refused": f"its chat template does not take these messages ({error})"}
        window = request.get("window") or self._window
        if len(ids) + (request.get("max_tokens") or 1) > window:
            return {"too_long": len(ids)}
        if self._gpu:
            self.forget()
            torch.cuda.reset_peak_memory_stats()
        with torch.inference_mode():
            token, saved_s = self._read(ids)
            limit = request.get("max_tokens") or min(window - len(ids), 2048)
            text, count, cut_short = self._write(token, limit, request)
        return {
            "text": text,
            "cut_short": cut_short,
            "prompt_tokens": len(ids),
            "completion_tokens": count,
            # As if nothing had been reused, or a call's time would depend on the call before it.
            "seconds": time.perf_counter() - started + saved_s,
            "vram_peak_bytes": torch.cuda.max_memory_allocated() if self._gpu else None,
        }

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
        if shared and all(type(layer).__name__ == "DynamicLayer" for layer in getattr(self._cache, "layers", [None])):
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

    def _write(self, token: int, limit: int, request: dict[str, Any]) -> tuple[str, int, bool]:
        written: list[int] = []
        text = start = request.get("start", "")
        while token not in self._ends:
            written.append(token)
            text = start + self._tokenizer.decode(written, skip_special_tokens=True)
            if (end := _end_of(text, request)) is not None:
                return text[:end], len(written), False
            if len(written) == limit:
                return text, limit, True
            token = self._next([token])
        return text, len(written) + 1, False

    def _next(self, ids: list[int]) -> int:
        tensor = torch.tensor([ids], device=self._model.device)
        output = self._model(input_ids=tensor, past_key_values=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.past_key_values
        return int(output.logits[0, -1].argmax())


def _end_of(text: str, request: dict[str, Any]) -> int | None:
    if found := [place for stop in request.get("stops", []) if (place := text.find(stop)) >= 0]:
        return min(found)
    if request.get("one_object") and "}" in text[-16:]:
        with suppress(ValueError):
            return json.JSONDecoder().raw_decode(text, text.index("{"))[1]
    return None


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
            try:
                reply = model.answer(json.loads(line))
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
                model.forget()
            print(json.dumps(reply), file=output, flush=True)


if __name__ == "__main__":
    main()
