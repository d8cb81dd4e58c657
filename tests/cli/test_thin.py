"""The command line holds arguments and printing, and starts without the library."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import slda_fast

PACKAGE = Path(slda_fast.__file__).parent
COMMAND_LINE = sorted((PACKAGE / "_cli").glob("*.py"))


def nodes(path):
    """The module's nodes, without the imports that only a type checker runs."""
    body = ast.parse(path.read_text(encoding="utf-8")).body
    running = [node for node in body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    return [inner for node in running for inner in ast.walk(node)]


def libraries(path):
    names = set()
    for node in nodes(path):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


def test_it_imports_no_library_that_could_compute_a_statistic():
    imported = set().union(*map(libraries, COMMAND_LINE))
    assert "argparse" in imported
    assert not imported & {"numpy", "scipy", "sklearn", "pandas", "statistics", "math"}


def test_it_uses_no_private_member():
    used = {n.attr for path in COMMAND_LINE for n in nodes(path) if isinstance(n, ast.Attribute)}
    assert "save" in used
    assert [name for name in used if name.startswith("_") and not name.endswith("__")] == []


def test_its_arguments_do_not_leave_it():
    library = [path for path in PACKAGE.rglob("*.py") if path not in COMMAND_LINE]
    assert [path.name for path in library if "argparse" in libraries(path)] == []
    for path in COMMAND_LINE:
        imports = [node for node in nodes(path) if isinstance(node, ast.ImportFrom)]
        own = {a.name for i in imports if i.module.startswith("slda_fast._cli") for a in i.names}
        own |= {node.name for node in nodes(path) if isinstance(node, ast.FunctionDef)}
        for call in (node for node in nodes(path) if isinstance(node, ast.Call)):
            passed = [*call.args, *(keyword.value for keyword in call.keywords)]
            if "args" in map(ast.unparse, passed):
                assert ast.unparse(call.func) in {*own, "getattr", "run"}, path.name


@pytest.mark.parametrize("arguments", ["--help", "fit --help", "fit x --topics 0", ""])
def test_help_and_mistakes_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "slda_fast", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent)
    assert "usage: slda-fast" in done.stdout + done.stderr
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numpy", "scipy", "sklearn", "pandas"}


def test_every_public_name_resolves():
    assert sorted([*slda_fast._MODULES, "__version__"]) == sorted(slda_fast.__all__)
    for name in slda_fast._MODULES:
        assert name in dir(slda_fast) and getattr(slda_fast, name).__name__ == name
    assert not hasattr(slda_fast, "absent")
