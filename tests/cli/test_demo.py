import re

from slda_fast import show_config
from slda_fast._cli import main


def test_demo_beats_the_commonest_class_and_shows_topics(capsys):
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    *models, commonest = map(float, re.findall(r"([\d.]+)%", output))
    assert len(models) == 3
    assert min(models) > 80 > 50 > commonest
    assert re.search(r"signal +.*(filter|frequency)", output)
    assert "P(signal)" in output


def test_show_config_names_the_target(target, capsys):
    show_config()
    assert f"target: {target}\n" in capsys.readouterr().out
