"""conda_create.py PREFIX SPEC...: makes PREFIX an environment of conda-forge's packages, with no conda installed.

The licences of each package are put into PREFIX/share/licenses/NAME. CONDA_OVERRIDE_CUDA stands in for a driver.
"""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found]  # Only scripts/fetch-toolchain installs it.


async def create(prefix: Path, specs: list[str]) -> None:
    machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def keep_licences(prefix: Path) -> None:
    for file in prefix.glob("conda-meta/*.json"):
        package = json.loads(file.read_text())
        licences = Path(package["extracted_package_dir"], "info", "licenses")
        if licences.is_dir():
            shutil.copytree(licences, prefix / "share" / "licenses" / package["name"], dirs_exist_ok=True)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), sys.argv[2:]))
    keep_licences(Path(sys.argv[1]))
