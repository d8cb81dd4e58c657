import json

import numpy as np
import pytest

from bench.corpora import save_corpus, synthetic_corpus
from bench.peers import command, measure, table
from bench.peers.process import run_system
from bench.systems import System


def fake(adapter, name="fake", library="numpy"):
    return System(name, name, library, f"tests.bench.fakes:{adapter}")


def run(adapter, *, time_limit=60, quick=True):
    return run_system(fake(adapter), synthetic_corpus(), 6, time_limit=time_limit, quick=quick)


def test_a_system_gets_one_thread_and_only_its_own_memory(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    ballast = np.ones(500_000_000, np.uint8)
    result = run("Hungry", quick=False)
    assert (result["status"], result["threads"], result["rayon"]) == ("ok", 1, "1")
    assert 100 < result["peak_megabytes"] < ballast.nbytes / 1e6
    assert result["score"] == 1
    assert result["documents_per_second"] == 100 / result["predict_seconds"]


@pytest.mark.parametrize(
    ("durations", "median"), [([1, 9, 3, 1.5, 4], 3), ([2], 2)], ids=["short", "long"]
)
def test_only_a_short_call_is_repeated(monkeypatch, durations, median):
    clock = iter([tick for duration in [*durations, 7] for tick in (0, duration)])
    monkeypatch.setattr(measure, "perf_counter", lambda: next(clock))
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    result = {}
    measure.measure(fake("Perfect"), synthetic_corpus(), 6, 5, result.update)
    assert (result["fit_runs"], result["fit_seconds"]) == (durations, median)
    assert result["predict_runs"] == [7]


def test_a_fit_that_times_out_leaves_a_bound():
    result = run("StuckInFit", time_limit=1)
    assert (result["status"], result["fit_exceeds_seconds"]) == ("timed out", 1)
    assert "fit_seconds" not in result


def test_a_prediction_that_times_out_keeps_the_fit_time():
    result = run("StuckInPredict", time_limit=1)
    assert (result["status"], result["reason"]) == ("timed out", "in predict")
    assert result.keys() & {"fit_seconds", "fit_exceeds_seconds", "score"} == {"fit_seconds"}


@pytest.mark.parametrize(
    ("adapter", "note"),
    [("Raises", r"failed: RuntimeError: no \| topics here"), ("Dies", "failed: exit code 3")],
)
def test_a_failure_shows_its_cause(adapter, note):
    assert table.row(run(adapter), {}, 6).endswith(f"| {note} |")


def test_ratios_are_between_the_named_systems():
    results = {
        "sklearn-lda": {"label": "LDA", "fit_seconds": 60, "transform_seconds": 1.5},
        "slda": {"label": "sLDA", "fit_seconds": 2, "transform_seconds": 0.01},
        "ncf": {"label": "NCF", "fit_seconds": 2.5},
        "tomotopy-slda": {"label": "tomotopy", "fit_exceeds_seconds": 500},
        "unfolded": {"label": "unfolded"},
    }
    assert table.comparisons(results) == {
        "LDA over sLDA, fit": "30×",
        "tomotopy over sLDA, fit": "> 250×",
        "NCF over sLDA, fit": "1.25×",
        "LDA over sLDA, transform": "150×",
    }
    state = {"ours": False, "status": "ok"}
    assert "| 2 | 30× | 0.01 | 150× |" in table.row(results["slda"] | state, results, 6)
    assert "| > 500 | < 0.12× |" in table.row(results["tomotopy-slda"] | state, results, 6)


@pytest.mark.parametrize(("library", "exit_code"), [("numpy", 0), ("slda_fast", 1)])
def test_only_a_failure_of_ours_fails_the_command(tmp_path, monkeypatch, library, exit_code):
    systems = [
        fake("Raises", "broken", library),
        fake("Perfect", "absent", "a_library_that_is_absent"),
        fake("Perfect", "working"),
    ]
    monkeypatch.setattr(command, "SYSTEMS", systems)
    assert command.main(["--quick", "--json", str(tmp_path / "out.json")]) == exit_code
    record = json.loads((tmp_path / "out.json").read_bytes())
    assert record["environment"]["versions"]["numpy"] == np.__version__
    statuses = [[result["status"] for result in run["results"].values()] for run in record["runs"]]
    assert statuses == [["failed", "skipped", "ok"]] * 2


def test_a_folder_gives_a_table_and_a_picture(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(command, "SYSTEMS", [fake("Perfect")])
    save_corpus(synthetic_corpus(), tmp_path)
    assert command.main([str(tmp_path), "--plot", str(tmp_path / "out.png")]) == 0
    printed = capfd.readouterr().out
    rows = [line for line in printed.splitlines() if line.startswith("|")]
    assert [row.count("|") for row in rows] == [13] * 3
    assert "| 1.000 |" in rows[-1]
    assert "chatter" not in printed
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--topics", "0"], "at least 1"),
        (["--time-limit", "nan"], "above 0"),
        (["--json", "absent/out.json"], "folder that exists"),
        (["--plot", "out.txt"], "must end in"),
        (["--systems", "topica-slda"], "has classes, which topica-slda cannot fit"),
    ],
)
def test_bad_options_are_refused_before_any_fit(tmp_path, capsys, options, message):
    save_corpus(synthetic_corpus(), tmp_path)
    with pytest.raises(SystemExit):
        command.main([str(tmp_path), *options])
    assert message in capsys.readouterr().err


def test_the_labels_of_close_points_do_not_overlap():
    from bench.peers.plot import draw

    points = {"one": (2, 0.8), "two": (2.2, 0.801), "three": (2.5, 0.799), "far": (600, 0.7)}
    results = {
        name: {"label": f"system {name}", "ours": True, "fit_seconds": seconds, "score": score}
        for name, (seconds, score) in points.items()
    }
    results["unfinished"] = {"label": "unfinished", "ours": False, "fit_seconds": 9}
    (axes,) = draw({"corpus": "c", "n_topics": 6, "score_name": "R²", "results": results}).axes
    assert axes.get_xscale() == "log"
    assert {label.xy for label in axes.texts} == set(points.values())
    boxes = [label.get_window_extent() for label in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4


def test_an_iteration_leaves_out_the_start():
    result = {"label": "A", "ours": False, "status": "ok", "fit_seconds": 9.0, "n_iter": 4}
    assert table.row(result, {}, 5).endswith("| 4 | 2.25 |  |")
    assert table.row(result | {"start_seconds": 1.0}, {}, 5).endswith("| 4 | 2 |  |")
