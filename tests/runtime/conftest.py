import pytest

from globargs.runtime import Program
from tests.runtime.modules import BASIC, lowered, spirv


@pytest.fixture(scope="session")
def built(context, driver):
    """Builds BASIC once for each kind of memory. Unlowered, it stays program-scope on PoCL."""
    programs = {}

    def build(route):
        if route not in programs:
            if route == "unlowered":
                programs[route] = Program(context, spirv(BASIC), lower=driver != "pocl").build()
            else:
                programs[route] = Program(context, lowered(BASIC), memory=route).build()
        return programs[route]

    return build


@pytest.fixture(params=["unlowered", "svm", "device_address", "buffer"])
def program(request, built, queue):
    program = built(request.param)
    program.reset(queue).wait()
    return program


@pytest.fixture
def basic(built, queue):
    """For what does not depend on the kind of memory."""
    program = built("svm")
    program.reset(queue).wait()
    return program
