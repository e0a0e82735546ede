import os
from pathlib import Path

from memcurve_adapters.systems.mcp.downloads import Downloads


def test_downloads_are_no_disk_but_a_store_beside_them_is(tmp_path):
    (home := tmp_path / "data/server").mkdir(parents=True)
    downloads = Downloads(home.parent, str(tmp_path / "downloads"))
    with downloads.starting(home) as variables:
        (cache := Path(variables["npm_config_cache"])).mkdir(parents=True)
        (cache / "index.js").write_text("code")
    (store := cache / "memory.jsonl").write_text("memories")
    os.utime(store, (0, store.stat().st_mtime + 1))
    with downloads.starting(home):
        assert store.exists(), "a restart keeps it"
    downloads.show_written()
    assert {file.read_text() for file in home.parent.rglob("*") if file.is_file()} == {"", "memories"}
