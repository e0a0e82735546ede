import re

import pytest
import yaml

from memcurve.errors import InputError
from study.pages.building import build_pages, drifted, write_pages
from study.pages.headline import with_blocks
from study.pages.remarks import remarks_by_section
from study.pages.results import read_parts
from tests.report.runs import System
from tests.study.studies import keep_run, make_study, publishable_run

README = "Before\n<!-- study:figures -->old<!-- /study:figures -->\nAfter\n"
DISK = "figure('quick', 'disk_bytes', stage='10k')"


def half_measured(root):
    study = make_study(root, "first", "later")
    (root / "README.md").write_text(README)
    systems = System("quick", noisy_at=10_000), System("frail", dies_at=10_000)
    keep_run(study.parts[0], publishable_run(*systems, stages=(1000, 10_000)))
    return study


def remarks(study, **remark):
    (study.folder / "remarks.yaml").write_text(yaml.safe_dump([{"section": "storage", "parts": ["first"]} | remark]))
    return remarks_by_section(study, read_parts(study), ["storage"])["storage"]


def test_a_study_with_no_parts_claims_nothing(tmp_path):
    study = make_study(tmp_path, "first", "later")
    files = build_pages(study)
    page = files[study.folder / "README.md"].decode()
    assert {path.name for path in files} == {"README.md"}
    assert "0 of its 2 parts" in page and page.count("| not yet measured |") == 2 and "| ours | 1" not in page


@pytest.mark.slow
def test_pages_show_the_measured_part_and_drift_from_a_changed_figure(tmp_path):
    study = half_measured(tmp_path)
    write_pages(study)
    page, html = ((study.folder / name).read_text() for name in ("README.md", "study.html"))
    assert "**Not yet measured:** `later`" in page and "**Single runs:** `first`" in page
    assert "Stopped at 5,000 events" in page and "noisy in" in page
    charts = re.findall(r"\]\((charts/.+?)\)", page)
    assert charts and all((study.folder / chart).exists() for chart in charts)
    assert re.search(r"<h1>[^<]*t 1k events.*quick", html) and html.count('class="ranking"') and "{tables" not in html
    assert html.count('class="finding"') > 1
    readme = (tmp_path / "README.md").read_text()
    assert "| quick | 10k | 1 | 0.500 |" in readme and "old" not in readme

    rows = study.parts[0].kept / "measurements.csv"
    rows.write_text(rows.read_text().replace(",2000000,", ",3000000,"))
    changed = drifted(study, build_pages(study))
    assert study.folder / "README.md" in changed and len(changed) < len(charts)


def test_a_remark_is_filled_in_and_waits_for_its_parts(tmp_path):
    study = half_measured(tmp_path)
    text = f"It takes {{{{ {DISK} }}}} at 10k, {{{{ {DISK} / figure('quick', 'disk_bytes', stage=1000) }}}} times more."
    assert remarks(study, text=text, holds=f"{DISK} > 1000") == ["It takes 2 MB at 10k, 10 times more."]
    assert remarks(study, text=text, parts=["first", "later"]) == []


@pytest.mark.parametrize(
    ("remark", "reason"),
    [
        ({"text": "It takes 2 MB."}, "typed by hand"),
        ({"text": "Its recall is 0.5."}, "typed by hand"),
        ({"text": "It is small.", "holds": f"{DISK} < 1000"}, "contradict"),
        ({"text": "{{ figure('frail', 'disk_bytes', stage='10k') }}"}, "0 values of disk_bytes"),
        ({"text": "A", "section": "storag"}, "Did you mean storage"),
        ({"text": "A", "parts": ["frist"]}, "Did you mean first"),
    ],
)
def test_a_remark_that_the_measurements_do_not_bear_out_is_refused(tmp_path, remark, reason):
    with pytest.raises(InputError, match=rf"remarks\.yaml, remark 1: .*{reason}"):
        remarks(half_measured(tmp_path), **remark)


def test_a_block_replaces_only_what_lies_between_its_markers():
    page = with_blocks(README, {"figures": "new", "absent": "never"})
    assert page == README.replace("old", "\n\nnew\n\n") == with_blocks(page, {"figures": "new"})
    with pytest.raises(InputError, match="Correct the markers"):
        with_blocks("<!-- study:figures -->", {"figures": ""})
