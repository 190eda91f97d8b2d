"""pyproject.toml declares what the package imports, and constraints.txt pins all of it."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def parse_requirements(*requirement_lists):
    requirements = [Requirement(line) for lines in requirement_lists for line in lines]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


DECLARED = parse_requirements(
    PYPROJECT["project"]["dependencies"], *PYPROJECT["project"]["optional-dependencies"].values()
)
PINNED = parse_requirements((ROOT / "constraints.txt").read_text().splitlines())


def get_pinned_version(name):
    (specifier,) = PINNED[name].specifier
    return Version(specifier.version)


def find_imported_packages():
    modules = set()
    for path in (ROOT / "bayes_smooth").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules}


def test_every_imported_library_is_declared():
    distributions = packages_distributions()
    libraries = find_imported_packages() - sys.stdlib_module_names - {"bayes_smooth"}
    imported = {canonicalize_name(distributions[library][0]) for library in libraries}
    assert "arviz-stats" in imported
    assert imported - DECLARED.keys() == set()


def test_constraints_are_names_and_exact_versions_without_addresses():
    for requirement in PINNED.values():
        assert [specifier.operator for specifier in requirement.specifier] == ["=="]
        assert requirement.url is None


def test_every_requirement_is_pinned_to_a_version_that_it_allows():
    tools = parse_requirements(
        PYPROJECT["build-system"]["requires"], *PYPROJECT["dependency-groups"].values()
    )
    del tools["bayes-smooth"]
    for name, requirement in [*DECLARED.items(), *tools.items()]:
        assert name in PINNED, "run .ci/refresh-constraints"
        assert get_pinned_version(name) in requirement.specifier, "run .ci/refresh-constraints"


@pytest.mark.parametrize("name", ["arviz-plots", "arviz-stats", "nutpie", "pytensor"])
def test_low_level_libraries_are_bounded_below_the_next_minor_version(name):
    tested = get_pinned_version(name)
    assert f"{tested.major}.{tested.minor + 1}" not in DECLARED[name].specifier
