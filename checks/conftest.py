"""Fixtures for the checks that compare cogflow with independent tools."""

import os
from pathlib import Path

import pytest


def path_from(variable: str) -> Path:
    path = Path(os.environ[variable]).resolve()
    assert path.exists(), f"{variable} names {path}, which does not exist"
    return path


@pytest.fixture(scope="session")
def cogflow() -> Path:
    """The binary under test."""
    return path_from("COGFLOW_BIN")


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of public recordings."""
    return path_from("COGFLOW_DATA")
