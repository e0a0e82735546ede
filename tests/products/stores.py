"""Further tests for a plain store, which keeps any text verbatim, filters, lists and forgets."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.adapters.any_text import assert_takes_any_text
from tests.adapters.serving import TIME, event
from tests.products.harness import settle
from tests.products.keeping import KeepingTests


def open_files(system):
    port = int(system.url.rpartition(":")[2].strip("/"))
    children = psutil.Process().children(recursive=True)
    return max(one.num_fds() for one in children if any(link.laddr.port == port for link in one.net_connections()))


class StoreTests(KeepingTests):
    handles_an_agent = 0

    def test_any_text_comes_back_unchanged(self, system):
        assert_takes_any_text(system, examples=1)

    def test_a_long_history_is_listed_whole_and_a_narrow_filter_still_fills_k(self, system):
        odd = {'it\'s "a".b\0': "50%') OR 1=1 --"}
        events = [event(f"e{n}", f"note w{n}") | {"metadata": odd if n % 400 == 7 else {}} for n in range(1100)]
        for batch in events[:1000], events[1000:]:
            system.post("store", agent="long", events=batch)
        settle(system, "long")
        first = system.post("list", agent="long")
        second = system.post("list", agent="long", cursor=first["cursor"])
        texts = [one["text"] for page in (first, second) for one in page["memories"]]
        assert (sorted(texts), second["cursor"]) == (sorted(one["text"] for one in events), None)
        hits = system.post("retrieve", agent="long", query="note w3", k=5, time=TIME, filter={"metadata": odd})["hits"]
        assert sorted(hit["event_ids"] for hit in hits) == [["e407"], ["e7"], ["e807"]]
        assert system.ids("long", "note w1050")[0] == "e1050"

    def test_agents_that_call_together_get_their_own_facts_and_do_not_pile_up_file_handles(self, system):
        def store_and_ask(call):
            agent, event_id = f"many{call // 2}", f"e{call % 2}"
            system.store(agent, {event_id: f"Mara keeps boat{call}"})
            return system.hits(agent, f"Mara keeps boat{call}")[0]["text"] == f"Mara keeps boat{call}"

        with ThreadPoolExecutor(4) as callers:
            assert all(callers.map(store_and_ask, range(80)))
            before = open_files(system)
            assert all(callers.map(store_and_ask, range(80, 140)))
        assert open_files(system) < before + 30 * (self.handles_an_agent + 1) - 10
