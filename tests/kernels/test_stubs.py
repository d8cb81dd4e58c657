"""mypy checks the kernels' callers against the stubs, so the stubs must match the kernels."""

import inspect
import runpy
from pathlib import Path

from slda_fast import _kernels
from slda_fast._kernels import cpu, gram, tokenizer

STUBS = Path(_kernels.__file__).parent


def interface(namespace, module_name):
    """The public functions and classes that a module defines, with their parameters."""
    return {
        name: members(value) if isinstance(value, type) else parameters(value)
        for name, value in namespace.items()
        if name[0] != "_" and callable(value) and is_from(value, module_name)
    }


def is_from(value, module_name):
    """Cython 3.1 does not give a fused function the name of its module."""
    return getattr(value, "__module__", "") == module_name or hasattr(value, "__signatures__")


def members(cls):
    public = {name: value for name, value in vars(cls).items() if name[0] != "_"}
    return {name: parameters(value) if callable(value) else None for name, value in public.items()}


def parameters(function):
    """A fused function's are those of any of its specialisations."""
    function = next(iter((getattr(function, "__signatures__", None) or {0: function}).values()))
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def assert_matches(module, stub):
    declared = interface(runpy.run_path(str(STUBS / stub), run_name="stub"), "stub")
    compiled = interface(vars(module), module.__name__)
    assert declared
    # A class with no public member need not be declared: it may be for the kernels alone.
    needed = {name: value for name, value in compiled.items() if value != {} or name in declared}
    assert declared == needed


def test_the_kernels_stub_matches_every_target(target):
    assert_matches(_kernels.active, "baseline.pyi")


def test_the_small_modules_stubs_match():
    assert_matches(cpu, "cpu.pyi")
    assert_matches(gram, "gram.pyi")


def test_the_tokenisers_stub_matches():
    assert_matches(tokenizer, "tokenizer.pyi")
