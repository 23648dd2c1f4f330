#include "core/tooling/debug_symbols.h"

#include "core/backend_api/forms.h"
#include "core/binary/fatbin.h"
#include "core/plugins/plugins.h"
#include "core/system/elf_file.h"
#include "core/system/files.h"
#include "support/text.h"

std::string twinwarp::internal::tooling::debug_symbols_of(std::string_view ptx) {
  return plugins::plugin_for(Backend::kSim).debug_symbols(ptx).value_or(backend::DebugSymbols()).file;
}

void twinwarp::internal::tooling::write_debug_symbols(const std::filesystem::path& program,
                                                      const std::filesystem::path& folder) {
  const system::SharedBytes file = system::SharedBytes::map(program);
  const system::ElfFile elf(text_of(file.bytes), program);
  if (!elf.has_section(".nv_fatbin")) return;
  backend::Plugin& simulator = plugins::plugin_for(Backend::kSim);
  const int capability = plugins::selected_model(simulator).limits.compute_capability;
  for (const char* section : {".nv_fatbin", "__nv_relfatbin"}) {
    for (std::string_view rest = elf.contents(section); const auto fatbin = binary::read_fatbin(rest, capability);) {
      rest.remove_prefix(std::min(rest.find_first_not_of('\0', fatbin->bytes.size()), rest.size()));
      const backend::Form* ptx = best_form(fatbin->image, backend::Form::Kind::kPtx, capability);
      for (const backend::Form& newer : fatbin->image.forms) {
        if (ptx == nullptr && newer.kind == backend::Form::Kind::kPtx) ptx = &newer;
      }
      if (const auto symbols = ptx != nullptr ? simulator.debug_symbols(code_of(*ptx)) : std::nullopt)
        system::write_file(folder / symbols->id, bytes_of(symbols->file));
    }
  }
}
