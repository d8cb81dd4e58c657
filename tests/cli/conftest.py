import pytest

from slda_fast._cli import main
from tests.toy_text import reviews


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has train.csv and new.csv."""
    monkeypatch.chdir(tmp_path)
    reviews().to_csv("train.csv", index=False)
    reviews(30, seed=1).to_csv("new.csv", index=False)

    def run(command, succeeds=True):
        try:
            status = main(command.split())
        except SystemExit as exit:
            status = exit.code
        printed = capsys.readouterr()
        assert (status == 0) == succeeds, printed.err
        return printed

    return run
