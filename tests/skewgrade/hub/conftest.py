import os

import pytest


@pytest.fixture(scope="session")
def install():
    import hubs

    assert os.geteuid() == 0, "The hub's tests make Unix accounts. Run `make test-hub` as root."
    with hubs.installed() as folder:
        yield folder
