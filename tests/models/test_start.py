import subprocess

import pytest

from tests.models.servers import COMMAND, environment, free_port, stand_in


def last_words(folder, embedder, status=3, **more):
    no_hub = {"HF_HOME": str(folder), "HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
    no_hub["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
    env = environment(folder, embedder, **no_hub | more)
    ended = subprocess.run(COMMAND, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120)
    assert ended.returncode == status, ended.stdout
    assert "Traceback" not in ended.stdout
    return ended.stdout.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("embedder", "more", "cause"),
    [
        ({}, {}, "could not be downloaded"),
        ({}, {"HF_HUB_OFFLINE": "1"}, "HF_HUB_OFFLINE is set"),
        ("not a name", {}, "not a Hugging Face repository id"),
        ({"path": "no-such-folder"}, {}, "no-such-folder is not a folder"),
    ],
)
def test_a_model_that_cannot_be_had_ends_with_a_cause_and_a_remedy(tmp_path, embedder, more, cause):
    sentence = last_words(tmp_path, embedder, **more)
    assert cause in sentence
    assert "models.embedder.path" in sentence


@pytest.mark.slow
def test_a_name_that_the_hub_does_not_know_is_told_apart_from_no_network(tmp_path):
    with stand_in() as hub:
        assert "404 for the model owner/typo; check the name" in last_words(tmp_path, "owner/typo", HF_ENDPOINT=hub.url)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "cause"), [("sk-wrong", "the key is wrong"), ("", "TINY_KEY holds no usable key")])
def test_a_bad_key_is_found_before_listening(tmp_path, key, cause):
    with stand_in() as server:
        server.script = [(401, {}, {"error": {"message": "Incorrect key sk-wr***"}})]
        sentence = last_words(tmp_path, {"url": server.url, "name": "tiny", "key_env": "TINY_KEY"}, TINY_KEY=key)
    assert cause in sentence
    assert "sk-wr" not in sentence


@pytest.mark.slow
def test_a_taken_port_does_not_read_as_a_missing_model(tmp_path):
    with stand_in() as server:
        sentence = last_words(tmp_path, {"url": server.url, "name": "tiny"}, 1, MEMCURVE_PORT=str(server.server_port))
    assert "address already in use" in sentence.lower()


@pytest.mark.slow
def test_it_does_not_start_without_a_token(tmp_path):
    assert "MEMCURVE_MODELS_TOKEN" in last_words(tmp_path, {}, 2, MEMCURVE_MODELS_TOKEN="")
