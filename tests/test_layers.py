"""The import rule that import-linter cannot check, because it reads paths and not installed names.

`indexer/` and `service/` are installed as `tagaura.indexer` and `tagaura.service`. No source file
imports them by those names, and no relative import leaves its top-level directory.
"""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INSTALLED_NAMES = ("tagaura.indexer", "tagaura.service")


def iter_absolute_imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level < len(path.relative_to(ROOT).parts), path


@pytest.mark.parametrize("directory", ["tagaura", "indexer", "service"])
def test_source_never_imports_indexer_or_service_by_installed_name(directory):
    paths = (ROOT / directory).rglob("*.py")
    imports = [(path, name) for path in paths for name in iter_absolute_imports(path)]
    assert imports
    assert [(path, name) for path, name in imports if name.startswith(INSTALLED_NAMES)] == []
