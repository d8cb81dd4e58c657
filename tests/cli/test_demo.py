import re

from slda_fast import show_config
from slda_fast._cli import main


def test_demo_beats_the_commonest_class_and_shows_themes(capsys, tmp_path):
    assert main(["demo", "--report", str(tmp_path / "demo.html")]) == 0
    output = capsys.readouterr().out
    *models, commonest = map(float, re.findall(r"([\d.]+)%", output))
    assert len(models) == 4
    assert min(models) > 80 > 50 > commonest
    assert re.search(r"signal +.*(filter|frequency)", output)
    assert "P(signal)" in output
    assert "SciPy subpackages" in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_demo_refuses_a_report_that_it_could_not_write(capsys, tmp_path):
    assert main(["demo", "--report", str(tmp_path / "missing" / "demo.html")]) == 1
    assert capsys.readouterr().out == ""


def test_show_config_names_the_target(target, capsys):
    show_config()
    assert f"target: {target}\n" in capsys.readouterr().out
