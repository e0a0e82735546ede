from tests.workloads.files.samples import history


def conversation(*turns):
    return {"id": "a", "conversations": [{"from": speaker, "value": value} for speaker, value in turns]}


def test_each_conversation_is_a_session_however_alike(load):
    turns = [("human", "hi"), ("gpt", "<think>hm</think>hello"), ("observation", "21 °C"), ("gpt", " ")]
    workload = load([conversation(*turns[:2]), conversation(*turns) | {"system": "Be brief."}])
    assert [(event.session, event.source, event.text) for event in history(workload)] == [
        ("1", "user", "hi"),
        ("1", "assistant", "hello"),
        ("2", "user", "hi"),
        ("2", "assistant", "hello"),
        ("2", "tool", "21 °C"),
    ]
    assert workload.provenance.repairs["passages of a model's reasoning, dropped"] == 2
    assert workload.provenance.repairs["messages with no text, dropped"] == 1


def test_an_unknown_speaker_or_an_export_with_no_words_is_refused(refusal):
    assert 'item 1, message 1: the message has the unknown role "cat"' in refusal([conversation(("cat", "miau"))])
    assert "read as sharegpt, it holds no message" in refusal([conversation()])
