import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slda_fast import TextModel, ThemeModel, UnfoldedSLDAClassifier
from slda_fast._cli import main
from tests.interruption import assert_same_bits, interrupt
from tests.tickets import NEW, TRAINING, fitted

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def partitioned(rows, n_partitions=4):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(rows.reset_index(drop=True), n_partitions)


def themes(**options):
    return ThemeModel(5, n_jobs=1, random_state=0, **options)


def test_workers_that_see_different_labels_train_one_good_model(client):
    label = "queue"
    frame = partitioned(TRAINING.sort_values(label), 2)
    with distributed.get_task_stream() as tasks:
        model = themes().fit(frame.text, frame[label])
    assert len({task["worker"] for task in tasks.data if "run_lane" in str(task["key"])}) == 2
    whole = themes().fit(TRAINING.text, TRAINING[label])
    assert model.score(NEW.text, NEW[label]) > whole.score(NEW.text, NEW[label]) - 0.04
    assert_array_equal(model.vocabulary_, whole.vocabulary_)
    assert model.label_column_ == label


def test_empty_and_unlabelled_partitions_with_weights_and_seeds(client):
    rows = TRAINING.assign(queue=TRAINING.queue.where(TRAINING.index >= 80), weight=2.0)
    frame = partitioned(rows.assign(row=rows.index), 5)
    frame = frame[frame.row < 320]
    with pytest.warns(UserWarning, match="zebra"):
        model = themes(seed_words={"Post": ["parcel", "zebra"]})
        model.fit(frame[["text"]], frame.queue, frame.weight)
    assert model.text_columns_ == ["text"]
    assert model.score(frame, frame.queue) > 0.85
    assert_array_equal(model.predict(frame).compute(), model.predict(rows[:320]))


def test_codes_on_the_cluster_teach_as_they_do_in_memory(client):
    codes = TRAINING.queue.map({"delivery": "Post"}).fillna("none").where(TRAINING.index % 4 == 0)
    frame = partitioned(TRAINING.assign(codes=codes))
    model = themes().fit(frame.text, frame.outcome, codes=frame.codes)
    whole = themes().fit(TRAINING.text, TRAINING.outcome, codes=codes)
    assert model.topic_names()[0] == "Post"
    assert_array_equal(model.mentions(NEW.text)[:, 0], whole.mentions(NEW.text)[:, 0])


def test_a_fit_on_the_cluster_resumes_to_the_same_bits(client, tmp_path):
    frame, path = partitioned(TRAINING), tmp_path / "checkpoint"
    interrupt(themes(), frame.text, frame.outcome, path, at=8)
    resumed = themes().fit(frame.text, frame.outcome, checkpoint=path)
    assert_same_bits(resumed, themes().fit(frame.text, frame.outcome))


def test_a_text_model_learns_the_words_and_topics_that_it_would_in_memory(client):
    template = UnfoldedSLDAClassifier(6, max_iter=3, n_jobs=1, random_state=0)
    model = TextModel(template, ngram_range=(1, 2), max_features=100)
    whole = TextModel(**model.get_params(deep=False)).fit(TRAINING.text, TRAINING.queue)
    model.fit(partitioned(TRAINING, 9).text, TRAINING.queue.tolist())
    assert_array_equal(model.vocabulary_, whole.vocabulary_)
    assert_array_equal(model._seen_texts.keys, whole._seen_texts.keys)
    assert model.score(NEW.text, NEW.queue) > whole.score(NEW.text, NEW.queue) - 0.04


def test_with_no_client_the_partitions_are_streamed():
    frame = partitioned(TRAINING.assign(tags=[[queue, "any"] for queue in TRAINING.queue]))
    model = themes().fit(frame.text, frame.tags)
    assert model.predict(frame.text).compute().tolist() == model.predict(TRAINING.text)
    assert_allclose(model.mentions(frame.text).compute(), model.mentions(TRAINING.text))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function", "transform"])
def test_predictions_are_lazy_and_equal_those_of_pandas(method):
    run = getattr(fitted(), method)
    lazy = run(partitioned(NEW).text)
    assert lazy.npartitions == 4
    assert_array_equal(np.asarray(lazy), run(NEW.text))


def test_labels_that_do_not_match_the_texts_are_refused():
    frame = partitioned(TRAINING)
    with pytest.raises(ValueError, match="400 texts but 10 labels"):
        themes().fit(frame.text, TRAINING.queue[:10])
    with pytest.raises(ValueError, match="A partition has 100 texts but 50 labels"):
        themes().fit(frame.text, partitioned(TRAINING[:200]).queue)


def test_a_report_on_blocks_of_unknown_size(tmp_path):
    model, frame = fitted(), partitioned(NEW.assign(row=NEW.index))
    model.save_report(tmp_path / "texts.html", frame.text, frame.outcome)
    counts = model.vectorizer_.transform(NEW.text).toarray()
    blocks = partitioned(type(NEW)(counts)).to_dask_array()
    options = {"vocabulary": model.vocabulary_}
    model.estimator_.save_report(
        tmp_path / "lazy.html", blocks, frame.outcome.astype(object).values, **options
    )
    model.estimator_.save_report(tmp_path / "whole.html", counts, NEW.outcome.values, **options)
    assert (tmp_path / "lazy.html").read_text() == (tmp_path / "whole.html").read_text()


def test_the_workers_read_the_commands_files(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts").mkdir()
    TRAINING.to_csv("parts/0.csv", index=False)
    NEW.assign(queue=NEW.queue.str.upper()).to_csv("parts/1.csv", index=False)

    def fit(where):
        command = "fit parts --text text --label queue --method themes --topics 5 -o m.slda"
        assert main([*command.split(), "--json", "--jobs", "1", *where]) == 0
        return json.loads(capsys.readouterr().out)

    remote, local = fit(["--scheduler", cluster.scheduler_address]), fit(["--stream"])
    assert remote["training_rows"] == local["training_rows"]
    assert remote["holdout"]["accuracy"] > local["holdout"]["accuracy"] - 0.05
