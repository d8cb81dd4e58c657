"""Imports point one way, and optional libraries wait until they are used."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import slda_fast
from slda_fast import _lda

PACKAGE = Path(slda_fast.__file__).parent

# From the top down. A part may import itself and the rows below it.
LAYERS = [
    ["__main__"],
    ["_cli"],
    ["__init__"],
    ["_analysis"],
    ["_load", "plot", "_config"],
    ["_class_slda"],
    ["_models"],
    ["_wording"],
    ["_themes"],
    ["_text"],
    ["_tables", "_estimators"],
    ["_interpret"],
    ["_report"],
    ["_evaluation", "_statistics"],
    ["_unfolded", "_variational"],
    ["_lda"],
    ["_targets"],
    ["_execution"],
    ["_kernels", "_model_file"],
    ["_contacts", "_extras", "_files", "_markup", "_progress", "_terminal"],
    ["_limits", "_version"],
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_names(source, package):
    """The dotted names that the source imports from slda_fast, within functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name for name in names if name.split(".")[0] == "slda_fast")


def points_upward(part, name):
    """A public name, such as slda_fast.load, comes from `__init__`."""
    other = [*name.split("."), "__init__"][1]
    other = other if other in DEPTH else "__init__"
    return other != part and DEPTH[other] <= DEPTH[part]


@pytest.fixture(scope="module")
def imports():
    """Each importing file, with a name that it imports."""
    return [
        (path, name)
        for path in PACKAGE.rglob("*.py")
        for name in imported_names(
            path.read_text(encoding="utf-8"), ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
        )
    ]


def test_every_part_has_a_layer():
    assert {part_of(path) for path in PACKAGE.rglob("*.py")} == set(DEPTH)


def test_imports_point_downward(imports):
    assert (PACKAGE / "_execution" / "shard.py", "slda_fast._kernels") in imports
    assert [(path, name) for path, name in imports if points_upward(part_of(path), name)] == []


@pytest.mark.parametrize(
    "source",
    [
        "import slda_fast",
        "import slda_fast._models.text_model",
        "from slda_fast import load",
        "from slda_fast import _unfolded",
        "from .._estimators import base",
        "def later():\n    from slda_fast._cli import main",
        "if TYPE_CHECKING:\n    from slda_fast._models import TextModel",
    ],
)
def test_an_upward_import_is_found_however_it_is_written(source):
    (name,) = imported_names(source, "slda_fast._variational")
    assert points_upward("_variational", name)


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


def test_plain_lda_has_one_entry_point(imports):
    outside = {name for path, name in imports if part_of(path) != "_lda"}
    used = {name for name in outside if name.startswith("slda_fast._lda")}
    assert used
    assert used <= {f"slda_fast._lda.{name}" for name in _lda.__all__}
