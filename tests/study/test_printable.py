from study.pages.building import printable


def test_a_figure_stays_with_its_unit_and_a_cells_interval_gets_its_own_line():
    html = printable("# T\n\n5 systems\n\n| a | b |\n| --- | --- |\n| 2 MB (1 MB to 3 MB) | x (up to y) |\n", {})
    assert "<td>2~MB <small>(1~MB to 3~MB)</small></td>".replace("~", "\N{NO-BREAK SPACE}") in html
    assert "<td>x (up to y)</td>" in html and "<p>5 systems</p>" in html
