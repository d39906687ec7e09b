import ast
from pathlib import Path

import diskcarm

LAYERS = [
    "values",
    "results",
    "model",
    "sqlite",
    "sources",
    "writing",
    "cases",
    "mining",
    "classifiers",
    "prediction",
    "evaluation",
    "export",
    "store",
    "api",
    "cli",
    "sklearn",
    "__init__",
    "__main__",
]


def layer(name):
    return LAYERS.index(name) if name in LAYERS else -1


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    root = Path(diskcarm.__file__).parent
    upward = [
        (str(path.relative_to(root)), name)
        for path in root.rglob("*.py")
        for name in imported(path)
        if name.startswith("diskcarm.")
        and layer(name.split(".")[1]) > layer(path.relative_to(root).with_suffix("").parts[0])
    ]
    assert upward == []
