import json
import re
from pathlib import Path

from memcurve_contract import wire
from memcurve_contract.openapi import OPENAPI_FILE, build_openapi
from memcurve_contract.routes import ROUTES

MANUAL = (Path(__file__).parents[2] / "docs" / "contract.md").read_text(encoding="utf-8")


def test_the_committed_openapi_file_is_current():
    assert json.loads(OPENAPI_FILE.read_text()) == build_openapi(), "run: python -m memcurve_contract.openapi"


def test_every_reference_in_the_openapi_file_resolves():
    text = OPENAPI_FILE.read_text()
    assert set(re.findall(r'"\$ref": "#/components/schemas/(\w+)"', text)) == set(
        json.loads(text)["components"]["schemas"]
    )


def test_the_manual_names_every_route_and_field():
    fields = {field for schema in build_openapi()["components"]["schemas"].values() for field in schema["properties"]}
    assert [field for field in fields if not re.search(f'["`.]{field}["`]', MANUAL)] == []
    assert [route.path for route in ROUTES.values() if f"{route.method} {route.path}" not in MANUAL] == []


def test_the_manuals_examples_fit_the_wire_models():
    shapes = [
        wire.Info,
        wire.StoreRequest,
        wire.RetrieveRequest,
        wire.RetrieveReply,
        wire.SizeReply,
        wire.Filter,
        wire.Problem,
    ]
    for shape, example in zip(shapes, re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL), strict=True):
        assert shape.model_validate_json(example).model_fields_set == set(json.loads(example))
