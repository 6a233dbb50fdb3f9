"""install_conda_package.py PREFIX PACKAGE: what ci/setup uses where there is no conda."""

import asyncio
import os
import sys

import rattler


async def create(prefix, package):
    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(create(*sys.argv[1:]))
# The library's threads can crash the interpreter while it shuts down.
os._exit(0)
