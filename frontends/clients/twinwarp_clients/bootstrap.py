"""Runs as each interpreter starts, and adapts a client when it is imported. It must be quick, so it imports nothing."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Once the client's module has run, it is passed to `adapt` in ours.
ADAPTERS = {
    "cupy": "cupy",
    "jax._src.xla_bridge": "jax",
    "torch": "pytorch",
    "torch._inductor.runtime.benchmarking": "inductor",
    "triton.runtime.autotuner": "triton",
    "warp._src.build": "warp",
}


def is_client(module: "ModuleType") -> bool:
    """A program may have a module of its own by such a name, or a PyTorch without CUDA."""
    if module.__name__ == "torch":
        return getattr(getattr(module, "version", None), "cuda", None) is not None
    return module.__name__ != "cupy" or hasattr(module, "cuda")


def adapt(module: "ModuleType", adapter: str) -> None:
    import importlib.util
    import os

    # An installation must not gain files that its package does not know.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if "twinwarp_clients" not in sys.modules:
            path = os.path.join(os.path.dirname(__file__), "__init__.py")
            spec: Any = importlib.util.spec_from_file_location("twinwarp_clients", path)
            sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        ours = importlib.import_module("twinwarp_clients." + adapter)
    finally:
        sys.dont_write_bytecode = before
    ours.adapt(module)


class TwinwarpClientFinder:
    """Leaves finding and loading to the others, and adds a step to the loader."""

    def find_spec(self, name: str, path: "Any", target: "ModuleType | None" = None) -> "ModuleSpec | None":
        if name not in ADAPTERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, found), None)
        loader: Any = spec and spec.loader
        if not hasattr(loader, "exec_module"):
            return spec
        execute = loader.exec_module

        def execute_and_adapt(module: "ModuleType") -> None:
            execute(module)
            # Some loaders serve many modules.
            if module.__spec__ is spec and is_client(module):
                adapt(module, ADAPTERS[name])

        loader.exec_module = execute_and_adapt
        return spec


sys.meta_path.insert(0, TwinwarpClientFinder())
