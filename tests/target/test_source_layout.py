from pathlib import Path
from types import SimpleNamespace

import pytest

from wheelbench.target.source_layout import source_modules

HELPERS = (
    "setup.py conftest.py tests/__init__.py tools/__init__.py scripts/a.py test_support/__init__.py"
)


@pytest.mark.parametrize(
    ("files", "shipped", "paths"),
    [
        ("my_lib/__init__.py second/__init__.py loose.py", "", "my_lib second"),
        ("src/my_lib/__init__.py src/extra.py app/__init__.py", "", "src/extra.py src/my_lib"),
        ("lib/yaml/__init__.py", "", "lib/yaml"),
        ("my_lib.py loose.py", "", "my_lib.py"),
        ("other.py", "", "other.py"),
        ("my/lib/__init__.py", "my", "my"),
        ("src/space/my_lib/__init__.py", "space", "src/space"),
        ("bindings/py/my_lib/__init__.py", "", "bindings/py/my_lib"),
        ("my_lib/__init__.py tests/my_lib/__init__.py lib/generate.py", "my_lib", "my_lib"),
        ("my_lib/__init__.py my_lib_tests/__init__.py", "my_lib tools", "my_lib"),
        ("my_lib.py t/__init__.py t/unit/test_a.py", "", "my_lib.py"),
        ("my_lib.py second/__init__.py second/tests/test_a.py", "", "my_lib.py second"),
        ("my_lib-stubs/__init__.pyi", "", ""),
    ],
)
def test_packages_are_told_from_helpers(files, shipped, paths):
    names = f"{files} {HELPERS}".split()
    tree = SimpleNamespace(name="my-lib", folder=Path(), files=names, unshipped=())
    assert [each.path for each in source_modules(tree, shipped.split())] == paths.split()
