"""Imports point one way, and optional libraries wait until they are used."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import slda_fast

PACKAGE = Path(slda_fast.__file__).parent

# From the top down. A part may import itself and the rows below it.
LAYERS = [
    ["__main__"],
    ["_cli"],
    ["__init__"],
    ["_analysis"],
    ["_load", "plot", "_config"],
    ["_class_slda"],
    ["_text"],
    ["_themes"],
    ["_data", "_estimators"],
    ["_interpret"],
    ["_evaluation"],
    ["_wording"],
    ["_unfolded", "_variational"],
    ["_lda"],
    ["_targets"],
    ["_execution"],
    ["_kernels", "_model_file"],
    ["_extras", "_files", "_markup", "_progress"],
    ["_limits", "_version"],
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_parts(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            top, part, *_ = [*name.split("."), "__init__"]
            if top == "slda_fast":
                yield part if part in DEPTH else "__init__"


def test_every_part_has_a_layer():
    assert {part_of(path) for path in PACKAGE.rglob("*.py")} <= set(DEPTH)


def test_imports_point_downward():
    imports = {(part_of(path), to) for path in PACKAGE.rglob("*.py") for to in imported_parts(path)}
    assert ("_execution", "_kernels") in imports
    assert {(part, to) for part, to in imports if part != to and DEPTH[to] <= DEPTH[part]} == set()


def test_counts_are_fitted_without_pandas_or_any_extra():
    absent = ["pandas", "matplotlib", "jinja2", "pyarrow", "openpyxl", "dask", "pyLDAvis"]
    program = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name in {absent}:
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
import slda_fast
model = slda_fast.SLDAClassifier().fit([[9, 0], [0, 9]], ["a", "b"])
print(*model.predict([[0, 5]]))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "b\n"


def test_plain_lda_has_one_entry_point():
    outside = [path for path in PACKAGE.rglob("*.py") if part_of(path) != "_lda"]
    sources = {path.name: path.read_text(encoding="utf-8") for path in outside}
    assert any("from slda_fast._lda import" in source for source in sources.values())
    assert [name for name, source in sources.items() if "slda_fast._lda." in source] == []
