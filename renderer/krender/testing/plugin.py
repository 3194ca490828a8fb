"""The pytest plugin: compositions that tests import are rewritten as a render rewrites them."""

from __future__ import annotations

from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py, which may import a composition."""
    from krender.load.hook import install
    from krender.load.imports import project_root

    # pytest's root can be a folder of tests inside the project.
    install([Path(project_root(str(early_config.rootpath)))])
