import io
import json
import os
import tarfile

import pytest

from memcurve_workloads.files import limits
from tests.workloads.files.samples import texts, zipped


def log(*words):
    return json.dumps({"messages": [{"role": "user", "content": word} for word in words]})


FILES = {"b/2.jsonl": log("three"), "a.json": log("one", "two"), "photo.png": "\0", "settings.json": '{"a": 1}'}


def tarred(files, mode="w:gz", link=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
        if link:
            entry = tarfile.TarInfo("link.json")
            entry.type, entry.linkname = tarfile.SYMTYPE, str(link)
            archive.addfile(entry)
    return buffer.getvalue()


@pytest.fixture
def folder(tmp_path):
    def folder(files, name="logs"):
        for place, content in files.items():
            (path := tmp_path / name / place).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        return tmp_path / name

    return folder


@pytest.fixture(params=["folder", "zip", "tar", "tar.gz", "tar.xz"])
def pack(request, folder):
    mode = request.param.replace("tar", "w").replace(".", ":")
    return {"folder": folder, "zip": zipped}.get(request.param, lambda files: tarred(files, mode))


def test_the_chats_among_many_files_are_read_in_order_and_the_rest_counted(load, pack):
    workload = load(pack(FILES))
    assert texts(workload) == ["one", "two", "three"]
    assert workload.provenance.repairs['other files, of the type ".png", ignored'] == 1
    assert workload.provenance.repairs['other files, of the type ".json", ignored'] == 1


def test_the_saved_results_of_an_agents_tools_are_not_read(load):
    assert texts(load(zipped(FILES | {"s1/tool-results/1.json": log("KEY=1")}))) == ["one", "two", "three"]


def test_a_damaged_part_is_named_and_not_left_out(refusal, pack):
    assert '"c.json", line 1: the file ends in the middle' in refusal(pack(FILES | {"c.json": log("four")[:-3]}))


def test_several_formats_are_refused_by_name(refusal, pack):
    said = refusal(pack(FILES | {"c.json": '{"chat_messages": []}'}))
    assert 'several formats: messages ("a.json") and claude ("c.json")' in said


@pytest.mark.parametrize(("limit", "most", "said"), [("FILES", 3, "over 3 files"), ("FILE_BYTES", 100, "or folder")])
def test_the_limits_hold_for_all_the_files_together(refusal, pack, monkeypatch, limit, most, said):
    monkeypatch.setattr(limits, limit, most)
    assert said in refusal(pack(FILES))


def test_no_link_or_pipe_is_followed(load, folder):
    elsewhere, logs = folder({"x.json": log("elsewhere")}, "elsewhere"), folder(FILES)
    (logs / "file.json").symlink_to(elsewhere / "x.json")
    (logs / "folder").symlink_to(elsewhere)
    os.mkfifo(logs / "pipe.json")
    for given, links in (logs, 3), (tarred(FILES, link=elsewhere / "x.json"), 1):
        workload = load(given)
        assert texts(workload) == ["one", "two", "three"]
        assert workload.provenance.repairs["links and devices, not followed"] == links


def test_nothing_is_written_under_a_name_that_an_archive_gives(load, tmp_path):
    assert texts(load(tarred({"../out.json": log("one"), f"{tmp_path}/abs.json": log("two")}))) == ["one", "two"]
    assert not list(tmp_path.rglob("*.json"))


def test_a_folder_is_known_by_its_files_wherever_it_lies(load, folder):
    def sha256(files, name):
        return load(folder(files, name)).provenance.details["sha256"]

    assert sha256(FILES, "a") == sha256(FILES, "b") != sha256(FILES | {"b/2.jsonl": log("there")}, "c")


def test_a_cut_tar_and_a_folder_with_no_chats_are_refused(refusal, folder):
    assert "tar data is cut short" in refusal(tarred(FILES, "w")[:600])
    assert "Name the file to read" in refusal(folder({"a.csv": "text\nhi", "b.csv": "text\nho"}))
