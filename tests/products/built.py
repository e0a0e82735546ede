"""Products that are built from source, which are tested for real only where a variable names a build."""

import os

import pytest

from tests.products.harness import product


def built_fixture(variable, *names, **params):
    """The `system` fixture."""

    @pytest.fixture(scope="module", params=names)
    def system(request, tmp_path_factory):
        if not (path := os.environ.get(variable)):
            pytest.skip(f"needs your own build: set {variable} to its path")
        with product(request.param, tmp_path_factory.mktemp(request.param), path=path, **params) as running:
            yield running

    return system
