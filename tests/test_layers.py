import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import diskcarm

ROOT = Path(diskcarm.__file__).parent
ROOMS = """
    values model options sqlite sources engine cases discretise mining classifiers prediction
    evaluation export writing store lucs_kdd api cli sklearn __main__
""".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imported(module):
    """Wherever in the file, so that a late import hides no cycle."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("diskcarm."):
            parent = node.module.removeprefix("diskcarm.")
            names = (f"{parent}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else parent for name in names)


def floor(module):
    room = module.partition(".")[0]
    assert room in ROOMS or (ROOT / f"{room}.py").exists(), f"give {room} a place in ROOMS"
    return ROOMS.index(room) if room in ROOMS else -1


def test_imports_point_one_way():
    pairs = ((module, name) for module in MODULES for name in imported(module))
    assert [(module, name) for module, name in pairs if floor(name) > floor(module)] == []


def test_imports_make_no_cycle():
    order = TopologicalSorter({module: set(imported(module)) for module in MODULES}).static_order()
    assert set(order) == MODULES.keys()


def test_the_map_from_the_papers_names_functions_that_exist():
    page = (ROOT.parent / "docs" / "architecture.md").read_text()
    rows = re.findall(r"\| `(\w+)` \| `([\w/]+\.py)` \|", page)
    assert len(rows) > 10
    for name, file in rows:
        assert re.search(rf"(def|class) {name}\b", (ROOT / file).read_text()), name
