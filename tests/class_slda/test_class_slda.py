import re
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy.special import digamma, gammaln, logsumexp

from slda_fast import SLDAClassifier, load, read_ldac
from slda_fast._class_slda import commands
from slda_fast._class_slda.inputs import Settings, read_labels, read_settings
from slda_fast._class_slda.model import read_model
from slda_fast._cli import main
from tests import manual
from tests.fuzz.parsers import CLASS_SLDA_MODEL, SETTINGS
from tests.systems import needs_links

INPUTS = "data.dat labels.dat settings.txt"
# What each line of each output looks like, after the text model's header.
NUMBERS = r"\d+\.\d{10}( \d+\.\d{10})*"
LAYOUTS = {
    "final.gamma": NUMBERS,
    "likelihood.dat": r"-\d+\.\d{10}\t(  inf|\d\.\d{5}e[-+]\d\d)",
    "word-assignments.dat": r"\d{3,}( \d{4,}:\d{2,})*",
    "final.model.text": r"alpha: \d\.\d{6}|(number of topics|size of vocab|number of classes): \d+"
    r"|b?etas: |(-?\d+\.\d{6} )+",
    "inf-gamma.dat": NUMBERS,
    "inf-labels.dat": r"\d+",
    "inf-likelihood.dat": r"-?\d+\.\d{5}",
}


def check_layouts(*folders):
    """Returns how many kinds of file it found."""
    found = [(path, name) for f in folders for name in LAYOUTS for path in Path(f).glob(f"{name}*")]
    for path, name in found:
        *lines, after_last = path.read_bytes().decode().split("\n")
        assert not after_last and all(re.fullmatch(LAYOUTS[name], line) for line in lines), path
    return len({name for _, name in found})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Classes 0, 1 and 3 have five words each. The first document is empty; ids repeat."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    labels = np.tile([0, 1, 3], 20)
    documents = [" ".join(f"{5 * y + word}:3" for word in rng.integers(5, size=6)) for y in labels]
    Path("data.dat").write_text("0\n" + "".join(f"6 {pairs}\n" for pairs in documents[1:]))
    Path("labels.dat").write_text("".join(f"{label}\r\n" for label in labels))
    Path("settings.txt").write_bytes(SETTINGS)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("start", ["random", "seeded"])
def test_est_then_inf(run, start):
    run(f"est {INPUTS} 0.1 6 {start} out")
    printed = run(f"inf {INPUTS} out/final.model out")
    assert re.fullmatch(r"average accuracy: (0\.983|1\.000)\n", printed.out)
    assert check_layouts("out") == len(LAYOUTS)

    model = read_model("out/final.model")
    assert (model.alpha, model.log_topics.shape, model.coefficients.shape) == (0.1, (6, 20), (3, 6))
    np.testing.assert_allclose(logsumexp(model.log_topics, axis=1), 0, atol=1e-9)
    text = Path("out/final.model.text").read_text().splitlines()
    np.testing.assert_allclose(np.loadtxt(text[5:11]), model.log_topics, atol=1e-6)
    np.testing.assert_allclose(np.loadtxt(text[12:]), model.coefficients, atol=1e-6)
    for name in ("final.gamma", "inf-gamma.dat"):
        lengths = np.loadtxt(f"out/{name}").sum(axis=1) - 0.6
        np.testing.assert_allclose(lengths, [0] + [18] * 59, atol=1e-4)
    for assigned, document in zip(
        *(Path(name).read_text().splitlines() for name in ("out/word-assignments.dat", "data.dat")),
        strict=True,
    ):
        pairs = np.array(re.findall(r"(\d+):(\d+)", assigned), dtype=int).reshape(-1, 2)
        assert pairs[:, 0].tolist() == [int(word) for word in re.findall(r"(\d+):", document)]
        assert (model.topics[pairs[:, 1], pairs[:, 0]] > 0.01).all()


def test_est_keeps_every_tenth_iteration_and_continues_a_model(run):
    Path("settings.txt").write_bytes(SETTINGS.replace(b"50", b"12").replace(b"1e-4", b"0"))
    run(f"est {INPUTS} 0.1 6 seeded first")
    kept = sorted(path.name for path in Path("first").glob("0*"))
    assert kept == ["010.gamma", "010.model", "010.model.text"]
    run(f"est {INPUTS} 0.1 6 first/final.model second")
    first, second = (np.loadtxt(f"{name}/likelihood.dat")[:, 0] for name in ("first", "second"))
    assert len(first) == 12 and second[1] == pytest.approx(first[-1], rel=0.01)
    assert "has 6 topics" in run(f"est {INPUTS} 0.1 5 first/final.model third", status=1).err


def test_the_manual_lists_where_est_differs_from_the_original(run):
    differences = " ".join(manual.read("docs/migrating.md").partition("## Differences")[2].split())
    assert f"from {commands._SEED_DOCUMENTS} documents; the original takes 50" in differences
    assert "as one draw" in differences and "α is always ALPHA" in differences
    run(f"est {INPUTS} 0.1 6 seeded first")
    run(f"est {INPUTS} 0.5 6 first/final.model second")
    assert read_model("second/final.model").alpha == 0.5


def test_inf_agrees_with_lda_in_float64_and_ignores_unknown_words(run):
    Path("a.model").write_bytes(CLASS_SLDA_MODEL)
    Path("data.dat").write_text("3 0:9 1:2 7:5\n0\n2 2:8 1:1\n")
    Path("labels.dat").write_text("0 1 1")
    Path("settings.txt").write_bytes(SETTINGS.replace(b"20", b"-1").replace(b"1e-3", b"0"))
    assert "Ignored 1 pair" in run(f"inf {INPUTS} a.model out").err

    counts, log_topics = read_ldac("data.dat", 3).toarray(), read_model("a.model").log_topics
    gamma = np.ones((3, 2))
    for _ in range(200):
        log_theta = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
        joint = log_theta[:, :, None] + log_topics
        evidence = logsumexp(joint, axis=1)
        gamma = 0.1 + (np.exp(joint - evidence[:, None]) * counts[:, None]).sum(axis=2)
    bounds = (counts * evidence).sum(axis=1) + gammaln(0.2) - gammaln(gamma.sum(axis=1))
    bounds += (gammaln(gamma) - gammaln(0.1) + (0.1 - gamma) * log_theta).sum(axis=1)
    np.testing.assert_allclose(np.loadtxt("out/inf-gamma.dat"), gamma, atol=1e-2)
    np.testing.assert_allclose(np.loadtxt("out/inf-likelihood.dat"), bounds, atol=1e-3)
    assert np.loadtxt("out/inf-labels.dat").tolist() == [0, 0, 1]

    model = load("a.model")
    assert type(model) is SLDAClassifier and model.predict(counts).tolist() == [0, 0, 1]
    np.testing.assert_allclose(model.transform(counts)[0], (gamma[0] - 0.1) / 11, atol=1e-3)
    model.save("a.slda")
    np.testing.assert_array_equal(load("a.slda").predict_proba(counts), model.predict_proba(counts))


@needs_links
def test_its_own_sample(run, shared_data):
    sample = shared_data / "class-slda"
    Path("sample").symlink_to(sample)
    train, test = (
        f"sample/{part}-data.dat sample/{part}-label.dat sample/settings.txt"
        for part in ("train", "test")
    )
    assert check_layouts(sample / "trained", sample / "inferred") == len(LAYOUTS)
    read_model(sample / "trained/final.model").write(Path("final.model"))
    for name in ("final.model", "final.model.text"):
        assert Path(name).read_bytes() == (sample / "trained" / name).read_bytes()

    run(f"inf {test} sample/trained/final.model theirs")
    labels = np.loadtxt(sample / "inferred/inf-labels.dat")
    assert (np.loadtxt("theirs/inf-labels.dat") == labels).mean() >= 0.95
    run(f"est {train} 0.1 20 random ours")
    assert float(run(f"inf {test} ours/final.model ours").out.split()[-1]) >= 0.68


@pytest.mark.parametrize(
    "content, message",
    [
        (CLASS_SLDA_MODEL[:-1], "is truncated"),
        (CLASS_SLDA_MODEL + b"\0", "is corrupt"),
        (CLASS_SLDA_MODEL[:-8] + struct.pack("<d", np.nan), "is corrupt"),
        (struct.pack("<diii", 0.1, 2**30, 158, 8), "topics is past the limit of 10,000"),
        (struct.pack("<diii", 0.1, 20, 2 * 10**9, 8), "words is past the limit"),
        (struct.pack("<diii", 0.1, 20, 158, 2**30), "limits of 2 to 10,000"),
        (b"alpha: 0.100000\nnumber of topics: 20\n", "not a slda-fast model"),
    ],
)
def test_bad_models_are_named(tmp_path, content, message):
    (tmp_path / "a.model").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "a.model")


def test_settings_as_people_type_them(tmp_path):
    lines = SETTINGS.decode().upper().replace("ITER ", "ITER\t= ").splitlines()
    (tmp_path / "s").write_text("\ufeff# mine\n\n" + "  # why\r\n".join(reversed(lines)), "utf-8")
    assert read_settings(tmp_path / "s") == Settings(20, 1e-3, 50, 1e-4, 0.01, False)


@pytest.mark.parametrize(
    "old, new, message",
    [
        (b"alpha fixed", b"", "does not set 'alpha'"),
        (b"alpha fixed", b"alpha 0.1", "line 6: 'alpha' must be fixed or estimate"),
        (b"em max iter", b"var max iter", "line 3: 'var max iter' is set twice"),
        (b"penalty", b"penality", "line 5: .* is not a key"),
        (b"0.01", b"0,01", "not '0,01'"),
        (b"0.01", b"nan", "not 'nan'"),
        (b"50", b"1e30", "limit of 2,147,483,647"),
    ],
)
def test_bad_settings_are_named(tmp_path, old, new, message):
    (tmp_path / "s").write_bytes(SETTINGS.replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_settings(tmp_path / "s")


@pytest.mark.parametrize(
    "content, message",
    [
        ("0", "1 labels, for 2 documents"),
        ("0\n-1", "line 2: a label is a whole number from 0"),
        ("0\n0.5", "line 2: a label is a whole number from 0"),
        ("0\n2000000000", "limit of 10,000 classes"),
    ],
)
def test_bad_labels_are_named(tmp_path, content, message):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_labels(tmp_path / "labels", 2)
