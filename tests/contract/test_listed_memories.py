from datetime import datetime

import pytest
from pydantic import ValidationError

from memcurve_contract import wire


def test_replies_without_auditing_have_no_fields_for_it():
    assert wire.ListedMemory(id="1", text="x").model_dump_json() == '{"id":"1","text":"x","event_ids":[]}'
    assert "audit_origins" not in wire.Info(contract=1, name="n", version="1").model_dump()


def test_a_field_of_the_same_name_with_another_meaning_is_ignored():
    given = '{"id": "1", "text": "x", "source": "chat", "session": 7, "status": "ok", "time": "2025-03-01T09:00:00Z"}'
    memory = wire.ListedMemory.model_validate_json(given)
    assert (memory.source, memory.session, memory.status, memory.time.hour) == (None, None, None, 9)


def test_an_adapter_in_python_is_told_of_a_time_without_a_zone():
    with pytest.raises(ValidationError, match="timezone"):
        wire.ListedMemory(id="1", text="x", time=datetime.fromisoformat("2025-03-01T09:00:00"))
