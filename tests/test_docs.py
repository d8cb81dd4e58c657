"""The manual's examples run, its links lead somewhere, and its reference matches the code."""

import inspect
import re

import matplotlib
import pytest
from matplotlib import pyplot

import slda_fast
from slda_fast import TextModel, ThemeModel, _limits, plot
from tests import feedback, manual
from tests.all_estimators import ALL, each
from tests.models import fitted

API = manual.read("docs/api.md")
WITH_EXAMPLES = [page for page in manual.PAGES if list(manual.examples(manual.read(page)))]
# From scikit-learn's base classes.
INHERITED = re.compile(r"[gs]et_params|get_metadata_routing|set_output|set_\w+_request")


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = manual.set_up_examples()
    manual.write_class_slda_inputs(names)
    for example in manual.examples(manual.read(page)):
        manual.run(example, names, page)
    pyplot.close("all")


def test_a_block_of_commands_runs_whole_or_says_why_not():
    assert [
        f"{page.name}: {line}"
        for page in manual.PAGES
        for block in manual.blocks(manual.read(page))
        if block["language"] in ("sh", "bat") and not block["skipped"]
        for line in block["fenced"].replace("\\\n", " ").splitlines()
        if not line.startswith(("slda-fast ", "python -m bench."))  # tests/bench parses the latter
    ] == []


def test_examples_are_found_in_every_kind_of_block():
    text = (
        "    slda-fast topics MODEL\n    slda-fast explain m \\\n        'a b'  # why\n\n"
        "```sh\npip install .\nslda-fast demo\n```\n"
        "<!-- not run: it needs a cluster -->\n```python\nconnect()\n```\n"
        "```python\nif x:\n    slda-fast\n```\n"
    )
    *commands, source = manual.examples(text)
    assert commands == [["explain", "m", "a b"], ["demo"]]
    assert source == "\n" * 13 + "if x:\n    slda-fast\n"


def test_links_lead_to_a_file_and_a_heading():
    links = [(page.name, *link) for page in manual.PAGES for link in manual.links(page)]
    assert any(anchor for *_, anchor in links)
    assert [
        f"{name}: {path.name}#{anchor}"
        for name, path, anchor in links
        if not path.exists() or (anchor and anchor not in manual.anchors(path))
    ] == []


def as_documented(function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"`{function.__name__}{inspect.Signature(bare)}`".replace("'", '"')


def documented_defaults(name):
    """Those in a class's signature, or in its relative's with the differences that are stated."""
    if signature := re.search(rf"^    {name}\((.*?)\)$", API, re.MULTILINE | re.DOTALL):
        return eval(f"dict({signature[1]})")
    differences = re.search(rf"`{name}`\s(?:has|adds)\s(.*?`)\.\s", API, re.DOTALL)[1]
    relative = "UnfoldedSLDAClassifier" if name.startswith("Unfolded") else "SLDAClassifier"
    changed = eval("dict({})".format(", ".join(re.findall(r"`(\w+=.*?)`", differences))))
    lacking = re.findall(r"`(\w+)`", differences)
    return {k: v for k, v in (documented_defaults(relative) | changed).items() if k not in lacking}


def assert_defaults_are_listed(model):
    assert documented_defaults(type(model).__name__) == type(model)().get_params()


@each(ALL)
def test_the_reference_has_every_parameter_attribute_and_method(make):
    model = fitted(make)
    assert_defaults_are_listed(model)
    for name in set(dir(model)) - set(model.get_params()):
        if name.startswith("_") or INHERITED.fullmatch(name):
            continue
        if name.endswith("_"):
            assert f"`{name}`" in API
        elif name in ("fit_transform", "partial_fit"):  # one row serves several signatures
            assert f"`{name}(" in API
        else:
            assert as_documented(getattr(model, name)) in API


def test_the_reference_has_every_function_and_text_option():
    assert all(re.search(rf"`{name}\b", API) for name in slda_fast.__all__)
    functions = [slda_fast.load, slda_fast.read_ldac, *(getattr(plot, n) for n in plot.__all__)]
    assert [f for f in map(as_documented, functions) if f not in API] == []
    assert_defaults_are_listed(TextModel())
    assert_defaults_are_listed(ThemeModel())


def test_the_reference_has_every_attribute_and_method_of_themes():
    model = feedback.fitted()
    names = {name for name in dir(model) if name[0] != "_" and not INHERITED.fullmatch(name)}
    assert [n for n in names - set(model.get_params()) if not re.search(f"`{n}[`(]", API)] == []


def test_every_limit_is_stated():
    stated = re.findall(r"\d[\d,]*(?:e-?\d+)?", manual.read("docs/limits.md"))
    values = {float(number.replace(",", "")) for number in stated}
    assert {n for n, value in vars(_limits).items() if n.isupper() and value not in values} == set()
