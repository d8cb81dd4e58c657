"""Documents, labels and weights stay paired, whatever Dask has done to their frame."""

import copy
import inspect
from contextlib import nullcontext
from itertools import chain, takewhile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import slda_fast
from slda_fast import SLDAClassifier, TextModel, ThemeModel, UnfoldedSLDAClassifier, plot
from slda_fast._execution.pairing import together
from slda_fast._models.sources import dask_source
from tests.all_estimators import ALL
from tests.execution.test_dask_text import cluster  # noqa: F401
from tests.tickets import NEW, TRAINING, fitted

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

KEYS = pd.DataFrame({"key": range(20), "region": list("ab") * 10})
SHUFFLES = {
    "shuffle": lambda frame: frame.shuffle("key"),
    "shuffle by tasks": lambda frame: frame.shuffle("key", shuffle_method="tasks"),
    "merge": lambda frame: frame.merge(dd.from_pandas(KEYS, 5), on="key"),
    "broadcast": lambda frame: frame.merge(
        dd.from_pandas(KEYS, 2), on="key", broadcast=True, shuffle_method="tasks"
    ),
    "set_index": lambda frame: frame.set_index("key"),
    "sort_values": lambda frame: frame.sort_values("key"),
    "drop_duplicates": lambda frame: frame.drop_duplicates("row", split_out=3),
    "shuffle and split": lambda frame: frame.shuffle("key").repartition(npartitions=11),
}
COMMON_SHUFFLES = {name: SHUFFLES[name] for name in ("shuffle", "merge", "set_index")}
IN_ORDER = {
    "as read": lambda frame: frame,
    "repartition": lambda frame: frame.repartition(npartitions=3),
    "repartition by size": lambda frame: frame.repartition(partition_size="10kB"),
    "filter": lambda frame: frame[frame.key > 4],
    "sample": lambda frame: frame.sample(frac=0.7),
    "persisted": lambda frame: frame.shuffle("key").persist(),
}
CHANGES = SHUFFLES | IN_ORDER | {
    "at random": lambda frame: frame.map_partitions(lambda part: part.sample(frac=1))
}  # fmt: skip


def each(changes):
    return pytest.mark.parametrize("change", changes.values(), ids=changes)


@pytest.fixture(params=["no client", "client"])
def scheduler(request, cluster):  # noqa: F811
    with distributed.Client(cluster) if request.param == "client" else nullcontext():
        yield


def in_eight_files(rows, folder):
    """Dask fuses the partitions of a few columns from such files."""
    rows = rows[["text", "outcome"]].reset_index(drop=True)
    rows = rows.assign(row=rows.index, key=rows.index * 7 % 20, weight=1.0 + rows.index % 3)
    rows = rows.assign(is_a=1.0 * (rows.row % 3 == 0), is_b=1.0 * (rows.row % 3 > 0))
    for number, part in enumerate(np.array_split(rows.index, 8)):
        rows.loc[part].to_parquet(folder / f"{number}.parquet")
    return dd.read_parquet(folder)


@pytest.fixture
def frame(tmp_path):
    return in_eight_files(TRAINING, tmp_path)


@pytest.fixture
def new(tmp_path):
    return in_eight_files(NEW, tmp_path)


def small():
    return TextModel(UnfoldedSLDAClassifier(3, max_iter=1, n_jobs=1, random_state=0))


def as_rows(texts, y, weights, _n_jobs):
    return list(zip(texts, getattr(y, "values", y), weights, strict=True))


def assert_a_fit_reads_the_frames_rows(frame, y, weights):
    parts = dask_source(frame.text, y, weights, 1)(as_rows).gather(list)
    expected = frame.compute()[["text", "outcome", "weight"]].itertuples(index=False)
    assert sorted(chain.from_iterable(parts)) == sorted(map(tuple, expected))


@each(CHANGES)
def test_a_fit_reads_each_row_once_with_its_label_and_weight(change, frame, scheduler):
    frame = change(frame)
    assert_a_fit_reads_the_frames_rows(frame, frame.outcome, frame.weight)


@each(IN_ORDER)
def test_labels_in_memory_and_weights_in_an_array_go_by_position(change, frame):
    frame = change(frame)
    assert_a_fit_reads_the_frames_rows(frame, frame.outcome.compute(), frame.weight.to_dask_array())


@each(COMMON_SHUFFLES)
def test_a_fit_after_a_shuffle_scores_as_one_in_memory(change, frame):
    frame, model = change(frame), clone(fitted())
    score = model.fit(frame.text, frame.outcome).score(NEW.text, NEW.outcome)
    assert score == pytest.approx(fitted().score(NEW.text, NEW.outcome), abs=0.03)


@each(CHANGES)
def test_columns_come_to_memory_in_one_order(change, frame, scheduler):
    frame = change(frame)
    texts, y, rows = together(frame.text.str.upper(), frame[["weight", "is_a"]], frame.row + 1)
    assert texts.tolist() == TRAINING.text.str.upper().iloc[rows - 1].tolist()
    assert_array_equal(y.weight, 1 + (rows - 1) % 3)


@each(SHUFFLES)
def test_what_a_shuffle_has_parted_is_refused(change, frame):
    shuffled = change(frame)
    counts = shuffled[["is_a", "is_b"]].to_dask_array()
    for model, documents, y in [
        (small(), shuffled.text, TRAINING.outcome),
        (small(), shuffled.text, frame.outcome),
        (small(), shuffled.text, shuffled.weight.to_dask_array()),
        (small(), shuffled.text, shuffled.outcome.repartition(npartitions=20)),
        (small(), TRAINING.text, shuffled.outcome),
        (SLDAClassifier(), counts, shuffled.weight.to_dask_array()),
        (SLDAClassifier(), counts, shuffled.weight),
    ]:
        with pytest.raises(ValueError, match=r"cannot be paired.*persist"):
            model.fit(documents, y)


@pytest.mark.parametrize("form", ["frame", "one array", "persisted arrays"])
def test_shuffled_counts_keep_their_labels(form, frame, cluster):  # noqa: F811
    def counts_and_labels():
        shuffled = frame.shuffle("key", shuffle_method="tasks")
        if form == "frame":
            return shuffled[["is_a", "is_b"]], shuffled.is_b
        if form == "one array":
            array = shuffled[["is_a", "is_b"]].to_dask_array()
            return array, array[:, 1]
        shuffled = shuffled.persist()
        return shuffled[["is_a", "is_b"]].to_dask_array(), shuffled.is_b.to_dask_array()

    model = UnfoldedSLDAClassifier(2, max_iter=4, n_jobs=1, random_state=0)
    with distributed.Client(cluster):
        model.fit(*counts_and_labels()).partial_fit(*counts_and_labels())
        assert model.score(*counts_and_labels()) == 1
    assert model.score(*counts_and_labels()) == 1


@each(COMMON_SHUFFLES)
def test_scores_and_effects_are_those_of_pandas(change, new):
    model, frame, rows = fitted(), change(new), new.compute()
    score = model.score(frame.text, frame.outcome, frame.weight)
    assert score == pytest.approx(model.score(rows.text, rows.outcome, rows.weight))
    scores = slda_fast.evaluate(model, frame.text, frame.outcome)
    assert scores["auc"] == pytest.approx(slda_fast.evaluate(model, rows.text, rows.outcome)["auc"])
    ours, theirs = (model.summary(one.text, one.outcome).effect for one in (frame, rows))
    assert_allclose(ours, theirs, atol=1e-5)


def methods_with_labels():
    owners = [TextModel, ThemeModel, *{type(make()) for make in ALL.values()}, slda_fast, plot]
    for owner in sorted(owners, key=lambda owner: owner.__name__):
        for name in dir(owner):
            member = getattr(owner, name, None)
            if name[0] != "_" and inspect.isfunction(member):
                names = set(inspect.signature(member).parameters)
                if {"y", "groups"} & names and {"X", "texts"} & names:
                    yield pytest.param(owner, member, id=f"{owner.__name__}.{name}")


@pytest.mark.parametrize(("owner", "method"), list(methods_with_labels()))
def test_every_method_with_labels_checks_their_pairing(owner, method, new):
    model = owner() if inspect.isclass(owner) else copy.deepcopy(fitted())
    if owner is ThemeModel and method.__name__ in ("update", "measure_stability"):
        model.fit(NEW.text, NEW.outcome)
    documents, y = new.shuffle("key").text, NEW.outcome
    given = {"self": model, "model": model, "path": "unwritten.html"}
    given |= {"texts": documents, "X": documents, "y": y, "groups": y}
    names = inspect.signature(inspect.unwrap(method)).parameters
    with pytest.raises(ValueError, match="cannot be paired"):
        method(
            *(
                given[name]
                for name in takewhile(given.__contains__, names)
                if is_positional(names[name])
            )
        )


def is_positional(parameter):
    return parameter.kind is parameter.POSITIONAL_OR_KEYWORD


def test_the_manuals_example_on_eight_files(frame, scheduler):
    model = ThemeModel(5, n_jobs=1, random_state=0).fit(frame.text, frame.outcome)
    assert model.score(NEW.text, NEW.outcome) > fitted().score(NEW.text, NEW.outcome) - 0.05
    assert_array_equal(model.predict(frame.text).compute(), model.predict(TRAINING.text))


@each(COMMON_SHUFFLES)
def test_a_shuffled_frame_takes_its_predictions_as_a_column(change, new, scheduler):
    model, frame = fitted(), change(new)
    probability = model.predict_proba(frame.text)[1]
    scored = frame.assign(prediction=model.predict(frame.text), probability=probability)
    rows = scored[["row", "prediction", "probability"]].compute()
    assert rows.prediction.tolist() == model.predict(NEW.text)[rows.row].tolist()
    assert_allclose(rows.probability, model.predict_proba(NEW.text)[rows.row, 1], atol=1e-5)


@each(IN_ORDER)
def test_other_predictions_come_in_the_frames_order(change, new):
    model, frame = fitted(), change(new)
    assert_allclose(model.transform(frame.text).compute(), model.transform(frame.compute().text))
