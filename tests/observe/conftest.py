import pytest

from recordings import SOURCE


@pytest.fixture(scope="module")
def cases(module_work):
    return module_work.build("cases.c", SOURCE, "-fopenmp", "-g")
