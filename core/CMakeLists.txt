# Only the demangler's small static library is linked, so libtwinwarp does not load LLVM.
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
# libdw is opened on first use, so only its headers are needed.
find_path(TWINWARP_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)

# Interfaces with no code of their own. The backends implement the first, and the folders below implement the rest.
twinwarp_component(backend_api USES /support PUBLIC_LIBRARIES twinwarp_cuda_headers)
twinwarp_component(raw USES backend_api)
twinwarp_component(report USES /support)
twinwarp_component(tooling USES /support)

# Services.
twinwarp_component(system USES report tooling)
twinwarp_component(cxx_runtime USES system /support/cxx_runtime)
twinwarp_component(symbols USES backend_api LIBRARIES LLVMDemangle)
twinwarp_component(cache USES backend_api system LIBRARIES twinwarp_compressors)
twinwarp_component(toolkit USES raw system)
twinwarp_component(plugins USES raw report tooling)
twinwarp_component(findings USES raw symbols system LIBRARIES nlohmann_json::nlohmann_json twinwarp_compressors)
twinwarp_component(counts USES findings /ptx/counting /ptx/debug /ptx/ptxas LIBRARIES twinwarp_compressors)

# From source to a bundle.
twinwarp_component(debug USES backend_api)
twinwarp_component(signature USES symbols tooling /ptx/analysis)
twinwarp_component(bundle USES symbols system /ptx/parser LIBRARIES twinwarp_schema twinwarp_compressors)
twinwarp_component(compile USES debug signature toolkit /ptx/parser)
twinwarp_component(binary USES cache signature toolkit /ptx/edit /ptx/ptxas LIBRARIES twinwarp_compressors)
twinwarp_component(link USES binary compile)
twinwarp_component(builder USES bundle link)
twinwarp_component(inspect USES binary compile plugins)

# Running kernels.
twinwarp_component(runtime USES bundle counts link plugins)
twinwarp_component(dispatch USES builder runtime)
twinwarp_component(reduction USES builder runtime)

# Record and replay.
twinwarp_component(capture_file USES backend_api system PUBLIC_LIBRARIES twinwarp_schema LIBRARIES twinwarp_compressors)
twinwarp_component(record USES capture_file runtime)
twinwarp_component(compare USES signature PUBLIC_LIBRARIES twinwarp_schema)
twinwarp_component(replay USES capture_file compare runtime)
twinwarp_component(summary USES system)

# Reading the counts.
twinwarp_component(coverage USES counts)
twinwarp_component(profile USES counts)

target_include_directories(twinwarp.core.symbols SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_include_directories(twinwarp.core.findings SYSTEM PRIVATE "${TWINWARP_LIBDW_INCLUDE_DIR}")
if(TWINWARP_REMEMBER_TOOLKIT)
  target_compile_definitions(twinwarp.core.toolkit PRIVATE "TWINWARP_CUDA_ROOT=\"${TWINWARP_CUDA_ROOT}\"")
endif()
target_compile_definitions(twinwarp.core.builder PRIVATE "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")

add_library(twinwarp SHARED)
twinwarp_link_components(twinwarp .)
twinwarp_hide_other_symbols(twinwarp)
twinwarp_link_cxx_runtime(twinwarp)
# Source keeps working from release to release, and a binary only within one minor version. A wheel holds no links.
if(NOT SKBUILD)
  set_target_properties(twinwarp PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
target_compile_features(twinwarp PUBLIC cxx_std_20)
target_include_directories(twinwarp PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(twinwarp PRIVATE twinwarp_ptx Threads::Threads ${CMAKE_DL_LIBS})
