#include "backend_sim/debug/puppet.h"

#include <fmt/core.h>

#include <mutex>

#include "backend_sim/debug/gdb_jit.h"
#include "backend_sim/debug/symbols/code_tables.h"
#include "backend_sim/debug/symbols/symbol_file.h"
#include "backend_sim/host/own_stack.h"
#include "ptx/parser/parse.h"

namespace twinwarp::sim::debug {
namespace {

template <class Read>
auto read_debug_data(std::string_view name, const Read& read) try {
  return host::on_own_stack(read);
} catch (const ptx::ParseError& error) {
  throw Error({.code = Code::kNotSupported,
               .cause = fmt::format("the debugger cannot read '{}': {}", name, error.what()),
               .remedy = "Run it without the debugger. If ptxas accepts it, please report this."});
}

}  // namespace

Puppet::Puppet(std::string_view ptx, const std::string& id)
    : map_(ptx),
      code_(Placement::code_bytes(map_)),
      data_(Placement::data_bytes(map_)),
      placement_{reinterpret_cast<std::uint64_t>(code_.data()), reinterpret_cast<std::uint64_t>(data_.data())},
      original_code_(encode_code(map_)),
      symbol_file_(make_symbol_file(map_, placement_, id)) {
  original_code_.copy(reinterpret_cast<char*>(code_.data()), original_code_.size());
  if (mprotect(code_.data(), code_.size(), PROT_READ | PROT_EXEC) != 0) host::throw_out_of_host_memory(code_.size());
  map_.units = {};
}

const Puppet& Puppet::of(std::string_view ptx, std::string_view name) {
  static auto& mutex = *new std::mutex;
  static auto& puppets = *new std::map<std::string, const Puppet*>;
  const std::string id = module_id(ptx);
  const std::lock_guard lock(mutex);
  if (const auto known = puppets.find(id); known != puppets.end()) return *known->second;
  const Puppet* made = puppets[id] = read_debug_data(name, [&] { return new Puppet(ptx, id); });
  register_with_gdb(made->symbol_file_);
  return *made;
}

bool Puppet::has_breakpoint_at_entry(SlotId entry) const {
  for (std::size_t place = 0; place < cpu::puppet::kSlotBytes; ++place) {
    if (has_breakpoint(entry, place)) return true;
  }
  return false;
}

std::optional<backend::DebugSymbols> preview_symbols(std::string_view ptx) {
  if (ptx.find(".file") == std::string_view::npos) return std::nullopt;
  return read_debug_data("the program's PTX", [&] {
    // Each module gets its own 4 GiB, above the addresses that x86-64 has.
    const std::string id = module_id(ptx);
    const std::uint64_t start = std::uint64_t{1} << 62 | std::hash<std::string>()(id) >> 34 << 32;
    ProgramMap map(ptx);
    return backend::DebugSymbols{id, make_symbol_file(map, {start, start + Placement::code_bytes(map)}, id)};
  });
}

}  // namespace twinwarp::sim::debug
