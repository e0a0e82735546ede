import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from memcurve_models.gateway import Gateway
from memcurve_models.model_files import fetch, holds_minilm
from memcurve_models.selection import Folders
from memcurve_models.settings import EmbedderSettings, ModelUnavailable
from tests.models.servers import running_gateway, stand_in, stand_in_vector

KEY = "sk-very-secret"


@pytest.fixture(scope="module")
def gateway(minilm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    no_hub = {"HF_HOME": str(folder), "HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "1"}
    own = {"MEMCURVE_MODELS_ON_DEMAND": "1", "MEMCURVE_MODEL_FOLDER": str(minilm), "TINY_KEY": "the gateway's own"}
    with running_gateway(folder, {}, **no_hub, **own) as up:
        yield up


@pytest.fixture
def server():
    with stand_in() as started:
        yield started


def tiny(server, **more):
    return EmbedderSettings(url=server.url, name="tiny", **more)


def series(gateway, name):
    families = text_string_to_metric_families(gateway.http.get(f"{gateway.url}/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def test_until_a_model_is_selected_phases_work_and_no_default_answers(tmp_path):
    fresh = Gateway(Folders(tmp_path))
    fresh.begin_phase("a", "start", cached=False)
    with pytest.raises(ModelUnavailable, match="no model selected"):
        fresh.embed("a", ["x"])
    assert fresh.end_phase("a").calls == 0


def test_selecting_and_metering_load_nothing(gateway, server):
    gateway.control.select(tiny(server), None)
    gateway.control.begin_phase("a", "start", cached=True)
    assert gateway.http.get(f"{gateway.control.cell_url('a')}/models").json()["data"][0]["id"] == "tiny"
    usage = gateway.control.end_phase("a")
    assert (usage.calls, usage.cut_texts, server.requests) == (0, None, [])
    assert series(gateway, "memcurve_embedder_info") == []


def test_a_model_loads_once_and_a_server_is_probed_again_at_each_selection(gateway, server):
    gateway.control.select(tiny(server), None)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: gateway.vectors("a", [text]), "abcd"))
    before = gateway.control.describe()
    assert len(server.requests) == 1 + 4
    server.vector = lambda text: stand_in_vector(text)[::-1]
    gateway.control.select(tiny(server), None)
    assert gateway.control.describe().identity != before.identity


def test_a_slow_load_holds_up_neither_health_nor_the_next_selection(gateway, server):
    gateway.control.select(tiny(server), None)
    server.may_answer.clear()
    with ThreadPoolExecutor() as pool, stand_in() as other:
        slow = pool.submit(gateway.control.describe)
        try:
            assert server.arrived.wait(60)
            assert gateway.http.get(f"{gateway.url}/health").is_success
            gateway.control.select(EmbedderSettings(url=other.url, name="next"), None)
            assert gateway.control.describe().name == "next"
        finally:
            server.may_answer.set()
        assert (slow.result().name, gateway.control.describe().name) == ("tiny", "next")


def test_a_failure_is_kept_until_the_next_selection_and_never_shows_the_key(gateway, server):
    server.script = [(404, {}, {"error": {"message": f"no such model for {KEY}"}})]
    gateway.control.select(tiny(server, key_env="TINY_KEY"), KEY)
    with pytest.raises(ModelUnavailable, match=r"^http.* answered 404 .* under models\.embedder\.$") as raised:
        gateway.control.describe()
    reply = gateway.post("a", input="x")
    assert (reply.status_code, reply.json()["error"]["message"]) == (503, str(raised.value))
    assert KEY not in reply.text + (gateway.folder / "log").read_text()
    gateway.control.select(tiny(server, key_env="TINY_KEY"), KEY)
    assert gateway.control.describe().name == "tiny"
    assert server.keys == [f"Bearer {KEY}"] * 2


def test_the_key_comes_from_the_selection_alone(gateway, server):
    for key in ("first", "second"):
        gateway.control.select(tiny(server, key_env="TINY_KEY"), key)
        gateway.control.describe()
    gateway.control.select(tiny(server, key_env="TINY_KEY"), None)
    with pytest.raises(ModelUnavailable, match="TINY_KEY holds no usable key"):
        gateway.control.describe()
    assert server.keys == ["Bearer first", "Bearer second"]


def test_the_model_folder_supplies_the_default_model_and_no_other(gateway):
    gateway.control.select(EmbedderSettings(), None)
    model = gateway.control.describe()
    assert (model.dimensions, model.token_limit) == (384, 256)
    (info,) = series(gateway, "memcurve_embedder_info")
    assert info.labels == {"model": model.name, "device": model.device, "reason": model.reason}
    gateway.control.select(EmbedderSettings(name="owner/other"), None)
    with pytest.raises(ModelUnavailable, match="HF_HUB_OFFLINE"):
        gateway.control.describe()


@pytest.mark.parametrize("name", [".", "absent"])
def test_an_empty_or_absent_model_folder_leaves_it_to_the_hub(minilm, tmp_path, name):
    (tmp_path / ".keep").touch()
    assert fetch(EmbedderSettings().name, tmp_path / name) == minilm


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (["config.json"], "lacks tokenizer.json"),
        (["config.json", "tokenizer.json", "model.onnx"], "describes all-Mini"),
    ],
)
def test_a_model_folder_with_something_else_is_refused(tmp_path, files, complaint):
    for file in files:
        (tmp_path / file).write_text(json.dumps({"hidden_size": 384, "num_hidden_layers": 12}))
    with pytest.raises(ModelUnavailable, match=complaint):
        holds_minilm(tmp_path)


def test_the_series_count_the_models_time_only_when_it_is_spent(gateway, server):
    def counts():
        names = ("embedded_texts", "embedding_cache_misses", "embedding_seconds")
        return [series(gateway, f"memcurve_{name}_total")[0].value for name in names]

    gateway.control.select(tiny(server), None)
    before = counts()
    cold, _ = (gateway.usage_of("a", ["x", "y"], cached=True) for _ in range(2))
    assert [now - then for now, then in zip(counts(), before, strict=True)] == pytest.approx([4, 2, cold.model_s])


def test_the_gateways_ram_holds_the_weights_and_leaves_mapped_files_out(gateway, minilm):
    gateway.control.select(EmbedderSettings(), None)
    gateway.control.describe()
    ram = gateway.control.ram_bytes()
    if Path("/proc/self/status").exists():
        (resident,) = series(gateway, "process_resident_memory_bytes")
        assert (minilm / "onnx/model.onnx").stat().st_size / 2 < ram < resident.value - 10_000_000
    else:
        assert ram is None
