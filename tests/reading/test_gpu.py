"""The local reader on a real GPU. The model has random weights, so that nothing is downloaded."""

import json
import sys

import pytest

TEMPLATE = "{% for one in messages %}<s>{{ one.role }}: {{ one.content }}</s>{% endfor %}<s>assistant:"


@pytest.fixture
def model(tmp_path):
    reason = "needs an NVIDIA GPU, torch and transformers"
    torch, transformers = (pytest.importorskip(name, reason=reason) for name in ("torch", "transformers"))
    if not torch.cuda.is_available():
        pytest.skip(reason)
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    letters = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    by_byte = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    by_byte.pre_tokenizer, by_byte.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=by_byte, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(tmp_path / "random")
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 4, "num_attention_heads": 8}
    config = transformers.LlamaConfig(vocab_size=len(letters), max_position_embeddings=8192, eos_token_id=1, **sizes)
    torch.manual_seed(0)
    made = transformers.LlamaForCausalLM(config)
    made.save_pretrained(tmp_path / "random")
    return tmp_path / "random", made.num_parameters(), torch.cuda.get_device_name()


@pytest.mark.slow
def test_on_a_gpu_the_reader_runs_there_and_its_vram_holds_the_weights_and_grows_with_the_prompt(model, lab):
    folder, parameters, gpu = model
    run = lab.run(
        systems=["sqlite-fts", "no-memory"],
        stages=[300],
        models={"reader": {"path": str(folder), "python": sys.executable, "dtype": "bfloat16"}},
        options={"reading": {"max_tokens": 8}},
    )
    assert run.status == 0, run.output
    assert run.manifest["chat_models"]["reader"]["device"] == gpu
    short, long = (run.value(system, "vram_reader_peak_bytes") for system in ("no-memory", "sqlite-fts"))
    assert 2 * parameters < short < long < 2 * parameters + 2**29
    answers = list(map(json.loads, (run.out / "answers.jsonl").read_text().splitlines()))
    assert len(answers) == 40 and all(answer["completion_tokens"] for answer in answers)
