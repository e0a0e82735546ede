import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.request import proxy_bypass

import pytest

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.products.swallowed import SwallowedError, raising_logged
from memcurve_adapters.variables import set_environment


def test_every_file_is_counted_once_and_the_id_map_stands_apart(tmp_path):
    (tmp_path / "store/deep").mkdir(parents=True)
    for name, length in {"store/deep/rows": 5, "store/rows-wal": 7, "notes": 11}.items():
        (tmp_path / name).write_bytes(bytes(length))
    ids = IdMap(tmp_path)
    reply = folder_size(tmp_path, {"log": ("log", "*-wal"), "store": ("payload", "store/*")}, ids)
    sizes = {component.name: component.bytes for component in reply.components}
    assert sizes == {"log": 7, "store": 5, "other files": 11, "adapter's id map": ids.component().bytes}
    ids.close()


def test_a_background_task_goes_on_between_calls_and_errors_reach_the_caller():
    async def start():
        return asyncio.create_task(asyncio.sleep(0.01, "done"))

    async def fail():
        raise KeyError("lost")

    assert wait(wait(start())) == "done"
    with pytest.raises(KeyError, match="lost"):
        wait(fail())


def test_declared_variables_are_filled_in_and_override_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"PRODUCT_SETUP": "mine"})
    set_environment({"PRODUCT_SETUP": '{"at": "{data}/x {models_url}"}'}, Setup(tmp_path, {}, "http://gateway/v1"))
    assert os.environ["PRODUCT_SETUP"] == f'{{"at": "{tmp_path}/x http://gateway/v1"}}'


def test_the_gateway_is_not_reached_through_the_users_proxy(tmp_path, monkeypatch):
    for name, value in {"http_proxy": "http://proxy.invalid", "no_proxy": "kept", "NO_PROXY": ""}.items():
        monkeypatch.setenv(name, value)
    set_environment({}, Setup(tmp_path, {}, "http://127.0.0.1:9/v1"))
    assert [bool(proxy_bypass(host)) for host in ("127.0.0.1", "kept", "service.invalid")] == [True, True, False]


def test_a_logged_error_is_raised_and_a_warning_is_not():
    with raising_logged("product"):
        logging.getLogger("product.store").warning("slow")
    with pytest.raises(SwallowedError, match=r"product\.store logged: full"), raising_logged("product"):
        logging.getLogger("product.store").error("full")


def test_a_logged_error_fails_the_call_that_logged_it_and_all_if_that_is_unknown():
    def log():
        logging.getLogger("product").error("full")

    with ThreadPoolExecutor(1) as other:
        with raising_logged("product"), pytest.raises(SwallowedError):
            other.submit(raising_logged("product")(log)).result()
        with pytest.raises(SwallowedError), raising_logged("product"):
            other.submit(log).result()


def test_a_memory_gives_its_events_in_the_order_of_storing_whatever_their_ids(tmp_path):
    with closing(IdMap(tmp_path)) as ids:
        ids.add("ann", [("m1", "e9"), ("m2", "e5"), ("m1", "e2")])
        ids.add("ann", [("m1", "e9"), ("m1", "e4")])
    with closing(IdMap(tmp_path)) as ids:
        assert ids.events("ann", "m1") == ["e9", "e2", "e4"]


def test_forgetting_deletes_a_shared_memory_once_and_never_sends_an_empty_batch(tmp_path):
    with closing(IdMap(tmp_path)) as ids:
        ids.add("ann", [("m1", "e1"), ("m1", "e2"), ("m2", "e3"), ("m3", "e3"), ("m4", "e4")])
        deleted = []
        assert ids.forget("ann", ["e1", "e2", "e2", "never"], deleted.append) == 2
        assert ids.forget_in_batches("ann", ["e1"], deleted.append) == 0
        assert ids.forget_in_batches("ann", ["e3", "e4"], deleted.append, 2) == 2
        assert deleted == ["m1", ["m2", "m3"], ["m4"]]
