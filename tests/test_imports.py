"""Imports point one way, private names stay in their folder, and optional libraries wait."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from itertools import accumulate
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


def part_of(file):
    return file.partition("/")[0].removesuffix(".py")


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


def imports_of(file, source):
    return imported_names(source, ".".join(["slda_fast", *file.split("/")[:-1]]))


@pytest.fixture(scope="module")
def sources():
    """The text of each module, by its file's name within the package."""
    return {
        path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
        for path in PACKAGE.rglob("*.py")
    }


@pytest.fixture(scope="module")
def imports(sources):
    """Each importing file, with a name that it imports."""
    return [(file, name) for file, source in sources.items() for name in imports_of(file, source)]


def test_every_part_has_a_layer(sources):
    assert set(map(part_of, sources)) == set(DEPTH)


def test_imports_point_downward(imports):
    assert ("_execution/shard.py", "slda_fast._kernels") in imports
    assert [(file, name) for file, name in imports if points_upward(part_of(file), name)] == []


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


def module_of(file):
    return f"slda_fast/{file}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def import_circle(sources):
    """The modules of one circle, or none. Importing a module also runs its packages' `__init__`."""
    modules, needs = set(map(module_of, sources)), {}
    for file, source in sources.items():
        module = module_of(file)
        needs[module] = set()
        for name in imports_of(file, source):
            *packages, last = [
                m for m in accumulate(name.split("."), "{}.{}".format) if m in modules
            ]
            # The importer's own packages have already started.
            needs[module] |= {last, *(p for p in packages if not f"{module}.".startswith(f"{p}."))}
        needs[module].discard(module)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_no_modules_import_each_other(sources):
    assert import_circle(sources) == set()


@pytest.mark.parametrize(
    ("source", "through"),
    [
        ("from slda_fast._a.first import f", []),
        ("import slda_fast._a.first", []),
        ("def later():\n    from . import first", []),
        ("if TYPE_CHECKING:\n    from .first import F", []),
        ("from slda_fast._a import f", ["_a"]),
        ("from slda_fast._b.leaf import g", ["_b"]),
    ],
)
def test_a_circle_is_found_however_it_is_closed(source, through):
    package = {
        "_a/__init__.py": "from .first import f",
        "_a/first.py": "from slda_fast._a.second import s",
        "_a/second.py": "",
        "_b/__init__.py": "from slda_fast._a.first import f",
        "_b/leaf.py": "",
    }
    assert import_circle(package) == set()
    found = import_circle(package | {"_a/second.py": source})
    assert found >= {f"slda_fast.{name}" for name in ["_a.first", "_a.second", *through]}


OTHER_LIBRARIES_NAMES = {
    *("_asdict", "_fields", "_make", "_replace"),  # NamedTuple
    "_sklearn_output_config",
    "_meta",  # Dask
}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_oneself(node):
    return ast.unparse(node) in ("self", "cls", "super()")


def defined_members(tree):
    """The names that its classes define in their bodies, or set on `self`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if is_oneself(node.value):
                yield node.attr
        elif isinstance(node, ast.ClassDef):
            for statement in node.body:
                if isinstance(statement, ast.FunctionDef):
                    yield statement.name
                for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
                    if isinstance(target, ast.Name):
                        yield target.id


def touched_members(tree):
    """The attributes that it uses of other objects, through `getattr` and its like too."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr" | "hasattr" | "setattr" | "delattr"),
                [owner, ast.Constant(name), *_],
            ) if not is_oneself(owner):
                yield name


def private_uses(sources):
    """Each file that uses a private name of another top-level folder, with that name."""
    trees = {file: ast.parse(source) for file, source in sources.items()}
    folders = {file: part_of(file) for file in sources}
    own = {(folders[file], name) for file, tree in trees.items() for name in defined_members(tree)}
    found = set()
    for file, folder in folders.items():
        names = {name for name in touched_members(trees[file]) if (folder, name) not in own}
        for name in imports_of(file, sources[file]):
            _, *path = name.split(".")
            if len(path) > 1 and path[0] != folder:  # a folder's own name is private only to users
                names.add(path[-1])
        found |= {(file, name) for name in names - OTHER_LIBRARIES_NAMES if is_private(name)}
    return sorted(found)


def test_private_members_stay_within_their_folder(sources):
    assert private_uses(sources) == []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("model._step()", "_step"),
        ("self.model._state = None", "_state"),
        ("getattr(model, '_state', None)", "_state"),
        ("from slda_fast._a.model import _helper", "_helper"),
    ],
)
def test_a_private_member_is_found_only_outside_its_folder(source, name):
    package = {"_a/model.py": "class Model:\n    def _step(self):\n        self._state = 1"}
    assert private_uses(package | {"_a/user.py": source}) == []
    assert private_uses(package | {"_b/user.py": source}) == [("_b/user.py", name)]


def test_counts_are_fitted_without_pandas_or_any_extra():
    absent = ["pandas", "matplotlib", "jinja2", "pyarrow", "dask", "pyLDAvis"]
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
    outside = {name for file, name in imports if part_of(file) != "_lda"}
    used = {name for name in outside if name.startswith("slda_fast._lda")}
    assert used
    assert used <= {f"slda_fast._lda.{name}" for name in vars(_lda)}


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        (
            "m = slda_fast.load_predictor(MODEL); m.explain(['bag']); m.mentions(['a bag'])",
            ["sklearn", "pandas", "scipy.sparse", "scipy.special", "joblib"],
        ),
        *(
            (
                f"assert main(['{command}', MODEL, 'in.csv', '--text=text', '-oo.csv']) == 0",
                ["sklearn", "scipy.sparse", "scipy.special", "scipy.stats", "joblib"],
            )
            for command in ("predict", "code")
        ),
    ],
    ids=["load_predictor", "predict", "code"],
)
def test_applying_a_model_leaves_the_slow_libraries_alone(program, absent, tmp_path):
    model = Path(__file__).parent / "saved_models" / "format-3" / "ThemeModel-classes.slda"
    (tmp_path / "in.csv").write_text("id,text\n1,They lost my bag\n")
    start = f"import sys, slda_fast; from slda_fast._cli import main; MODEL = {str(model)!r}"
    end = f"print([name for name in {absent} if name in sys.modules])"
    command = [sys.executable, "-c", f"{start}; {program}; {end}"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "[]\n"
