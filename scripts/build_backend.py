"""pip's entry to the build: scikit-build-core, for a machine on which `make` may never have run."""

import subprocess
import sys
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403

SCRIPTS = Path(__file__).parent
Settings = dict[str, str | list[str]] | None
TOOLKIT = "cmake.define.TWINWARP_CUDA_ROOT"


def output_of(script: str, *arguments: str) -> str:
    return subprocess.run([SCRIPTS / script, *arguments], stdout=subprocess.PIPE, text=True).stdout.strip()


def library_settings() -> dict[str, str]:
    folders = (folder for folder in sys.path if Path(folder, "scipy_openblas32").exists())
    return {"cmake.define.TWINWARP_WHEELS": folder for folder in folders}


def toolkit_settings() -> dict[str, str]:
    if toolkit := output_of("find-cuda"):
        return {TOOLKIT: toolkit, "cmake.define.TWINWARP_REMEMBER_TOOLKIT": "ON"}
    for folder in sys.path:
        if Path(folder, "nvidia/cu13/include/cuda.h").exists():
            # pip deletes this copy after the build.
            return {TOOLKIT: f"{folder}/nvidia/cu13", "cmake.define.TWINWARP_REMEMBER_TOOLKIT": "OFF"}
    return {}


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:  # type: ignore[no-redef]
    """The build takes OpenBLAS, and the headers that the toolkit lacks, from wheels."""
    requirements = build.get_requires_for_build_wheel(config_settings)
    toolkit = output_of("find-cuda")
    requirements += output_of("fetch-libraries", "--list", toolkit).split()
    if not toolkit:
        lines = (SCRIPTS / "cuda-requirements.txt").read_text().splitlines()
        requirements += [line for line in lines if not line.startswith("#")]
    return requirements


def build_wheel(  # type: ignore[no-redef]
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """If the build fails, names the system's packages that it lacks."""
    settings = {**toolkit_settings(), **library_settings(), **(config_settings or {})}
    try:
        return build.build_wheel(wheel_directory, settings, metadata_directory)
    except SystemExit:
        if missing := output_of("install-packages", "--list-missing", "product"):
            raise SystemExit(
                f"\nTo be built from source, twinwarp needs these Debian 12 packages, or their equivalents: {missing}\n"
                "Install them, or install a wheel from a release or from `make package`, which needs none of them."
            ) from None
        raise
