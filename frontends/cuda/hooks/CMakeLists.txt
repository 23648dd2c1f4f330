# Reaches the code that preloading alone cannot: statically linked runtimes, libraries that a program opens itself, and Python.
twinwarp_component(. USES /frontends/cuda/shim /core/system)
twinwarp_component(static_runtime USES .)
twinwarp_component(symbols USES .)
twinwarp_component(python USES /core/tooling)

twinwarp_add_preload(hooks EXPORTS __gmon_start__ dlopen dlsym COMPONENTS .)
# It finds the runtimes' functions by name, so the linker sees no use of CUDA 12's.
target_link_libraries(twinwarp_hooks PRIVATE -Wl,--push-state,--no-as-needed twinwarp_cudart12 twinwarp_cudart -Wl,--pop-state)
