// NVTX's memory extension. The library has no entry point for the rest of NVTX, which so behaves as with no tool.
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <utility>

#include "frontends/cuda/nvtx/memory_abi.h"
#include "frontends/cuda/shim/regions.h"

namespace twinwarp::nvtx {
namespace {

// Looked up, since a process that has dropped our preloads must not get our driver from here.
template <typename Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct Driver {
  bool is_loaded() const { return add_region != nullptr && free_region != nullptr && remove_regions != nullptr; }

  decltype(&twinwarp_add_region) add_region = driver_function<decltype(twinwarp_add_region)>("twinwarp_add_region");
  decltype(&twinwarp_free_region) free_region = driver_function<decltype(twinwarp_free_region)>("twinwarp_free_region");
  decltype(&twinwarp_remove_regions) remove_regions =
      driver_function<decltype(twinwarp_remove_regions)>("twinwarp_remove_regions");
};

const Driver driver;

struct Heaps {
  // Never destroyed: a program's static destructors still call NVTX.
  static Heaps& get() {
    static auto& one = *new Heaps;
    return one;
  }

  std::mutex mutex;
  std::map<Handle, std::size_t> bytes;
  std::map<Handle, std::size_t> process_wide_regions;  // That heap has no range to find them by.
};

template <typename Struct>
bool is_complete(const Struct* given) {
  return given != nullptr && given->struct_size >= sizeof(Struct);
}

// The regions of a layout are the fields of one object, and a kernel may go from one to the next.
Handle register_heap(void* /*domain*/, const HeapDescription* heap) {
  if (!is_complete(heap) || heap->type != kVirtualAddressType || heap->usage == kLayoutUsage ||
      heap->range == nullptr || heap->range_size < sizeof(Range) || heap->range->start == 0) {
    return kNoTool;
  }
  const std::lock_guard lock(Heaps::get().mutex);
  Heaps::get().bytes[heap->range->start] = heap->range->bytes;
  return heap->range->start;
}

void reset_heap(void* /*domain*/, Handle heap) {
  Heaps& heaps = Heaps::get();
  const std::lock_guard lock(heaps.mutex);
  if (heap == kProcessWideHeap) {
    for (const auto& [start, bytes] : std::exchange(heaps.process_wide_regions, {}))
      driver.remove_regions(start, bytes);
  } else if (const auto found = heaps.bytes.find(heap); found != heaps.bytes.end()) {
    driver.remove_regions(heap, found->second);
  }
}

void unregister_heap(void* /*domain*/, Handle heap) {
  const std::lock_guard lock(Heaps::get().mutex);
  if (const auto ended = Heaps::get().bytes.extract(heap)) driver.remove_regions(heap, ended.mapped());
}

void register_regions(void* /*domain*/, const RegisterBatch* batch) {
  if (!is_complete(batch) || batch->type != kVirtualAddressType) return;
  Heaps& heaps = Heaps::get();
  const std::lock_guard lock(heaps.mutex);
  const bool is_known = batch->heap == kProcessWideHeap || heaps.bytes.contains(batch->heap);
  for (std::size_t i = 0; i < batch->regions.size(); ++i) {
    const auto [bytes, start] = batch->regions[i];
    // An empty region may have the address of another, so it cannot have that handle.
    const bool is_tracked = is_known && bytes != 0;
    if (batch->handles != nullptr) batch->handles[i] = is_tracked ? start : kNoTool;
    if (!is_tracked) continue;
    if (batch->heap == kProcessWideHeap) heaps.process_wide_regions[start] = bytes;
    driver.add_region(start, bytes);
  }
}

void resize_regions(void* /*domain*/, const ResizeBatch* batch) {
  if (!is_complete(batch) || batch->type != kVirtualAddressType) return;
  Heaps& heaps = Heaps::get();
  const std::lock_guard lock(heaps.mutex);
  for (std::size_t i = 0; i < batch->regions.size(); ++i) {
    const auto [bytes, start] = batch->regions[i];
    if (const auto found = heaps.process_wide_regions.find(start); found != heaps.process_wide_regions.end())
      found->second = bytes;
    bytes != 0 ? driver.add_region(start, bytes) : driver.free_region(start);
  }
}

void unregister_regions(void* /*domain*/, const UnregisterBatch* batch) {
  if (!is_complete(batch)) return;
  if (batch->reference_type != kPointerReference && batch->reference_type != kHandleReference) return;
  const std::lock_guard lock(Heaps::get().mutex);
  for (std::size_t i = 0; i < batch->regions.size(); ++i) {
    const Handle region = batch->regions[i];
    if (region == kNoTool) continue;
    Heaps::get().process_wide_regions.erase(region);
    driver.free_region(region);
  }
}

void attach(const ModuleInfo& module) {
  if (module.module_id != kMemoryModule || module.compat_id != kMemoryCompatId || module.segment_count == 0 ||
      module.segments->slot_count < kSlots || !driver.is_loaded()) {
    return;
  }
  const auto set = [&](Slot slot, auto* function) {
    module.segments->slots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  set(kHeapRegister, register_heap);
  set(kHeapUnregister, unregister_heap);
  set(kHeapReset, reset_heap);
  set(kRegionsRegister, register_regions);
  set(kRegionsResize, resize_regions);
  set(kRegionsUnregister, unregister_regions);
}

}  // namespace
}  // namespace twinwarp::nvtx

// NVTX calls this for each of its extensions, and disables the functions whose slots are left empty.
// NOLINTNEXTLINE(readability-identifier-naming)
TWINWARP_EXPORT int InitializeInjectionNvtxExtension(const twinwarp::nvtx::ModuleInfo* module) {
  twinwarp::nvtx::attach(*module);
  return 1;
}
