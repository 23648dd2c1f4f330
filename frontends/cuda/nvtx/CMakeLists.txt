# NVTX loads this library in a checked run. It tells the checks how a program's pools divide their memory.
twinwarp_component(. USES /frontends/cuda/shim)

twinwarp_add_preload(nvtx EXPORTS InitializeInjectionNvtxExtension COMPONENTS .)
