import configparser
import re
import subprocess
import sys

import pytest
import yaml

from memcurve_suites.scaling.views import topics
from tests.dashboards.panels import GRAFANA, dashboards, panels
from tests.lab import ROOT

BOARDS = dashboards()


def test_the_committed_json_is_what_the_code_writes(tmp_path):
    subprocess.run([sys.executable, "-m", "memcurve_dashboards", tmp_path], cwd=GRAFANA, check=True)
    written, committed = ({p.name: p.read_text() for p in f.iterdir()} for f in (tmp_path, GRAFANA / "dashboards"))
    assert [name for name in written | committed if written.get(name) != committed.get(name)] == [], "make dashboards"


def test_every_chart_of_the_report_is_a_curve_on_a_log_axis():
    curves = [panel for panel in BOARDS["scaling-curves"]["panels"] if panel["type"] == "trend"]
    titles = [panel["title"].replace("${k}", "7").removesuffix(", ${slice}") for panel in curves]
    assert titles[:4] == ["Recall@7", "Disk", "RAM for serving", "Query latency, p50"]
    assert BOARDS["scaling-curves"]["panels"][1:5] == curves[:4]
    assert [title for title in titles[4:] if not re.search("by service|^Events gone$", title)] == [
        chart.title for topic in topics(7) for chart in topic.charts if chart.title not in titles[:4]
    ]
    for panel in curves:
        overrides = panel["fieldConfig"]["overrides"]
        axes = {o["matcher"]["options"]: {p["id"]: p["value"] for p in o["properties"]} for o in overrides}
        assert axes["events"]["custom.scaleDistribution"]["type"] == "log"


@pytest.mark.parametrize("name", BOARDS)
def test_only_a_curves_x_axis_is_a_plain_log_axis_which_has_no_place_for_zero(name):
    for panel in BOARDS[name]["panels"]:
        config = panel.get("fieldConfig", {})
        assert "scaleDistribution" not in config.get("defaults", {}).get("custom", {}), panel["title"]
        for override in config.get("overrides", []):
            scale = {one["id"]: one["value"] for one in override["properties"]}.get("custom.scaleDistribution", {})
            if scale.get("type") == "log":
                x = override["matcher"]["options"]
                assert panel["type"] == "trend" and x != "value", panel["title"]
                assert f"WHERE {x} > 0)" in panel["targets"][0]["rawSql"], panel["title"]


@pytest.mark.parametrize("name", BOARDS)
def test_panels_only_select(name):
    for panel in panels(BOARDS[name], "results"):
        sql = panel["targets"][0]["rawSql"]
        assert re.findall(r"\bFROM (?!dashboards\.|drawn\b|\(SELECT )|[-+*/]|\b(?:sum|avg|coalesce)\(", sql) == [], sql
    for panel in panels(BOARDS[name], "prometheus"):
        assert re.fullmatch(r'[\w:]+(\{part!?="all"\})?', panel["targets"][0]["expr"])


@pytest.mark.parametrize("name", BOARDS)
def test_panels_have_their_own_ids_and_places(name):
    everything = BOARDS[name]["panels"]
    assert len({panel["id"] for panel in everything}) == len(everything)
    boxes = [panel["gridPos"] for panel in everything]
    taken = [(b["x"] + x, b["y"] + y) for b in boxes for x in range(b["w"]) for y in range(b["h"])]
    assert len(set(taken)) == len(taken) and max(x for x, _ in taken) < 24


def test_dashboards_use_the_provisioned_data_sources_and_recorded_rates():
    provisioned = yaml.safe_load((GRAFANA / "provisioning/datasources/memcurve.yaml").read_text())["datasources"]
    users = [one for board in BOARDS.values() for one in board["panels"] + board["templating"].get("list", [])]
    used = {(one["datasource"]["type"], one["datasource"]["uid"]) for one in users if one["type"] != "row"}
    assert used == {(source["type"], source["uid"]) for source in provisioned}
    (group,) = yaml.safe_load((ROOT / "prometheus/rules.yml").read_text())["groups"]
    series = {p["targets"][0]["expr"].partition("{")[0] for b in BOARDS.values() for p in panels(b, "prometheus")}
    assert {name for name in series if ":" in name} == {rule["record"] for rule in group["rules"]}


def test_compose_mounts_every_file_that_the_settings_name():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    for service in ("grafana", "prometheus"):
        mounts = tuple(volume.split(":")[1] for volume in services[service]["volumes"])
        files = [path for pattern in ("*.ini", "*.y*ml") for path in (ROOT / service).rglob(pattern)]
        named = [name for path in files for name in re.findall(r"/(?:secrets|etc)/[\w./-]+", path.read_text())]
        assert named and [name for name in named if not name.startswith(mounts)] == []


def test_the_home_dashboard_has_no_variable_to_set():
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(GRAFANA / "grafana.ini")
    home = settings["dashboards"]["default_home_dashboard_path"].removeprefix("/etc/grafana/dashboards/")
    board = BOARDS[home.removesuffix(".json")]
    assert board["title"] == "Live run" and board["refresh"] and not board["templating"].get("list")
