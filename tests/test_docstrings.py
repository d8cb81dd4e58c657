"""The public docstrings' examples run, and they describe every parameter."""

import doctest
import inspect
import re

import pytest

import slda_fast
from tests.all_estimators import ALL, each

PUBLIC = {name: getattr(slda_fast, name) for name in slda_fast.__all__}
WITH_EXAMPLES = [name for name, item in PUBLIC.items() if ">>>" in item.__doc__]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@each(ALL)
def test_every_method_describes_its_parameters(make):
    undescribed = [
        (name, parameter)
        for name, method in inspect.getmembers(type(make()), inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith("slda_fast")
        for parameter in list(inspect.signature(method).parameters)[1:]
        if not re.search(rf"^ *\**{parameter} : ", method.__doc__, re.MULTILINE)
    ]
    assert undescribed == []


def test_every_public_class_has_an_example():
    assert {name for name, item in PUBLIC.items() if inspect.isclass(item)} <= set(WITH_EXAMPLES)
