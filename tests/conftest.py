"""Splits the tests by driver: each run of pytest takes those meant for the one `ci/on` selected."""

import pytest

from tests.support import drivers, passes

DEFAULT_DRIVERS = ("pocl", "llvmpipe")


def pytest_configure(config):
    passes.validate_from_now_on()
    config.addinivalue_line(
        "markers",
        "drivers(*names): run on these drivers; without names, or for a test that only uses"
        " the `driver`, `context` or `queue` fixture, on pocl and llvmpipe."
        " What runs on llvmpipe runs on amd, the simulated card, too",
    )
    config.addinivalue_line("markers", "not_on_card(reason): for llvmpipe, and yet not for amd")


def named_drivers(item):
    marker = item.get_closest_marker("drivers")
    if marker is None:
        return DEFAULT_DRIVERS if "driver" in item.fixturenames else ("host",)
    unknown = set(marker.args) - {"host", *drivers.NAMES}
    if unknown:
        raise pytest.UsageError(f"{item.nodeid}: unknown drivers {sorted(unknown)}")
    return marker.args or DEFAULT_DRIVERS


def wanted_drivers(item):
    names = named_drivers(item)
    if "llvmpipe" in names and not item.get_closest_marker("not_on_card"):
        return (*names, "amd")
    return names


def pytest_collection_modifyitems(config, items):
    selected, others = [], []
    for item in items:
        (selected if drivers.current() in wanted_drivers(item) else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = selected


def pytest_report_header():
    return f"driver: {drivers.current()}"


@pytest.fixture(scope="session")
def driver():
    return drivers.current()


@pytest.fixture(scope="session")
def context(driver):
    import pyopencl

    return pyopencl.Context([drivers.device(driver)])


@pytest.fixture
def queue(context):
    import pyopencl

    queue = pyopencl.CommandQueue(context)
    yield queue
    queue.finish()
