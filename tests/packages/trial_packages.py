"""Each package is installed as a user would, and must work where the checkout cannot be seen."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import readme
from machine import ROOT, hiding, old_machine, output_of, this_machine, with_common_libraries

WHEELS = {"3.11": "*-cp311-cp311-manylinux_2_28_x86_64.whl", "3.14": "*-cp312-abi3-manylinux_2_28_x86_64.whl"}


def only(folder, pattern):
    [file] = folder.glob(pattern)
    return file


def git_url():
    return f"git+{ROOT.as_uri()}@{output_of('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"


def install_with_pip(python, requirement, folder):
    output_of(python, "-m", "venv", folder)
    output_of(folder / "bin/pip", "install", requirement, cwd=folder)


@pytest.fixture(scope="module")
def pythons(conda):
    return {version: conda(f"python={version}") / "bin/python" for version in WHEELS}


@pytest.fixture(scope="module")
def machines(conda, tmp_path_factory):
    tools = conda("bash", "coreutils", "gxx=12", "libzlib", "sysroot_linux-64=2.28")
    (tools / "bin/sh").symlink_to("bash")
    old = old_machine(tools, tmp_path_factory.getbasetemp())
    assert old.run("/lib64/libc.so.6", tools).count("release version 2.28") == 1
    return {"here": this_machine(), "glibc2.28": with_common_libraries(old, tools), "bare": old}


@pytest.fixture(scope="module", params=["archive", "deb", "wheel3.11", "wheel3.14", "git"])
def prefix(request, packages, pythons, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    match request.param:
        case "archive":
            output_of("tar", "-xf", only(packages, "*.tar.xz"), "-C", folder, "--strip-components=1")
            return folder.rename(folder.with_name("archive moved préfix"))
        case "deb":
            assert output_of("dpkg-deb", "--field", only(packages, "*.deb"), "Depends") == "libc6 (>= 2.28)\n"
            output_of("dpkg-deb", "--extract", only(packages, "*.deb"), folder)
            return folder / "usr"
        case "git":
            install_with_pip("/usr/bin/python3", git_url(), folder)
        case wheel:
            version = wheel.removeprefix("wheel")
            install_with_pip(pythons[version], only(packages, WHEELS[version]), folder)
    return folder


def installed(kinds, systems):
    """A git URL is built for this machine alone."""
    cases = [(kind, system) for kind in kinds for system in systems if kind != "git" or system == "here"]
    return pytest.mark.parametrize(("prefix", "machine"), cases, indirect=True, scope="module")


@pytest.fixture(scope="module")
def machine(request, machines, prefix):
    return machines[request.param].with_toolkit().adding(path=[prefix / "bin"])


NATIVE, PYTHON, SYSTEMS = ["archive", "deb"], ["wheel3.11", "wheel3.14", "git"], ["here", "glibc2.28"]


@installed(NATIVE + PYTHON, SYSTEMS)
def test_the_readmes_commands(machine, tmp_path):
    readme.run_commands(machine, tmp_path)


@installed(PYTHON, SYSTEMS)
def test_the_readmes_python(machine, tmp_path):
    readme.run_python(machine, tmp_path)


@installed(NATIVE + PYTHON, SYSTEMS)
def test_findings_and_faults_have_source_lines(machine, tmp_path):
    shutil.copy(Path(__file__).with_name("overrun.cu"), tmp_path)
    machine.run("nvcc -g -lineinfo overrun.cu -o overrun", tmp_path)
    finding = machine.run("! twinwarp run --check -- ./overrun", tmp_path)
    assert "overrun.cu:2" in finding and "overrun.cu:7" in finding, finding
    fault = machine.run("! twinwarp run -- ./overrun far", tmp_path)
    assert "illegal address" in fault and "overrun.cu:2" in fault, fault


@installed(["archive"], SYSTEMS)
def test_a_kernel_that_never_ends_is_stopped(machine, tmp_path):
    (tmp_path / "spin.cu").write_text("__global__ void spin(volatile long* out) { for (long i = 0;; ++i) *out = i; }")
    launch = "TWINWARP_TIMEOUT=0.2 timeout 60 twinwarp launch spin.twb spin --grid 2 --block 32 out:y.npy:int64:1"
    output = machine.run(f"twinwarp build spin.cu -o spin.twb; {launch} || echo status $?", tmp_path)
    assert "still running after" in output and output.endswith("status 1\n"), output


@installed(NATIVE + PYTHON, SYSTEMS)
def test_the_stand_in_for_cublas_multiplies(machine, tmp_path):
    shutil.copy(Path(__file__).with_name("product.cu"), tmp_path)
    assert "7 10 15 22" in machine.run("nvcc product.cu -o product; twinwarp run -- ./product", tmp_path)


@pytest.fixture(scope="module")
def pytorch(pythons, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytorch")
    requirements = (ROOT / "tests/clients/requirements/frameworks.txt").read_text()
    install_with_pip(pythons["3.11"], re.search("torch==.*", requirements)[0], folder)
    return folder / "bin/python"


@installed(NATIVE + ["wheel3.11", "wheel3.14"], ["here"])
def test_pytorch_runs_in_a_child_and_adds_no_file(machine, prefix, pytorch, tmp_path):
    (tmp_path / "job.py").write_text("import torch; print('sum', torch.arange(5, device='cuda').sum().item())")
    before = sorted(prefix.rglob("twinwarp_clients/**/*"))
    assert "sum 10" in machine.run(f"twinwarp run -- sh -c '{pytorch} job.py; true'", tmp_path)
    assert sorted(prefix.rglob("twinwarp_clients/**/*")) == before


@installed(NATIVE + PYTHON, SYSTEMS)
def test_nvidia_smi_lists_the_device(machine, tmp_path):
    assert "(twinwarp simulator)" in machine.run("twinwarp run -- nvidia-smi -L", tmp_path)


@installed(["archive"], ["here"])
def test_a_bundle_runs_with_no_library_but_glibc(machine, machines, prefix, tmp_path):
    shutil.copy(Path(__file__).with_name("overrun.cu"), tmp_path)
    machine.run("twinwarp build overrun.cu -o fill.twb", tmp_path)
    launch = "twinwarp launch fill.twb fill --grid 1 --block 32 out:y.npy:int32:32"
    bare = machines["bare"].adding(path=[prefix / "bin"])
    assert "illegal address" in bare.run(f"{launch} 0; ! {launch} 268435456", tmp_path)
    assert np.load(tmp_path / "y.npy").tolist() == [1] * 32


@installed(PYTHON, ["here"])
def test_the_wheels_substitutes_for_links_reach_the_libraries(machine, prefix, tmp_path):
    [folder] = prefix.glob("lib/python*/site-packages/twinwarp/lib/twinwarp/cuda")
    for name, function in {"libcuda.so": "cuInit", "libnvrtc.so": "nvrtcVersion"}.items():
        machine.run(f"python -c \"import ctypes; ctypes.CDLL('{folder / name}').{function}\"", tmp_path)


@installed(NATIVE, ["here"])
def test_a_cmake_project_runs_kernels_and_catches_errors(machine, tmp_path):
    shutil.copytree(ROOT / "examples/embed", tmp_path, dirs_exist_ok=True)
    assert "the total is 14" in machine.run("cmake -B build; cmake --build build; build/app", tmp_path)
    # It returns 1 only from its handler for twinwarp::Error.
    output = machine.run("TWINWARP_ENABLE_CUDASIM=maybe build/app || echo status $?", tmp_path)
    assert re.search("^[^+].*maybe", output, re.MULTILINE) and output.endswith("status 1\n"), output


def test_the_extra_stands_in_for_a_toolkit(machines, pythons, packages, tmp_path):
    install_with_pip(pythons["3.14"], f"{only(packages, WHEELS['3.14'])}[cu13]", tmp_path / "environment")
    readme.run_python(machines["glibc2.28"].adding(path=[tmp_path / "environment/bin"]), tmp_path)


def test_a_git_url_needs_no_toolkit_and_names_what_it_does_need(tmp_path):
    output_of("/usr/bin/python3", "-m", "venv", tmp_path)
    (tmp_path / "status").touch()
    toolkits = Path("/usr/local").glob("cuda*")
    mounts = [
        *hiding(*toolkits, *Path("/usr/lib").glob("llvm-*")),
        "--bind",
        tmp_path / "status",
        "/var/lib/dpkg/status",
    ]
    script = 'unset CUDA_HOME CUDA_PATH; ! PATH=/usr/bin "$@"'
    pip = [tmp_path / "bin/pip", "install", git_url()]
    output = output_of("bwrap", "--dev-bind", "/", "/", *mounts, "bash", "-c", script, "-", *pip)
    # CMake looks for the toolkit before it looks for LLVM.
    assert "llvm" in re.search(r"CMake Error.*?\n\s*\n", output, re.DOTALL)[0].lower(), output
    assert re.search("needs these Debian 12 packages.* llvm-22-dev ", output), output


@pytest.mark.parametrize("wheel", WHEELS.values())
def test_auditwheel_agrees_with_the_tag(packages, wheel):
    output = output_of(ROOT / ".deps/portable/tools/bin/auditwheel", "show", only(packages, wheel))
    assert re.search(r'following platform tag: "manylinux_2_28_x86_64"', " ".join(output.split())), output
