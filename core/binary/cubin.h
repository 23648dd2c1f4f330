// The metadata of a cubin: its kernels, symbols and resource usage.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/system/elf_file.h"
#include "ptx/edit/link.h"
#include "ptx/syntax/module.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::binary {

class CubinFile {
 public:
  CubinFile(std::string_view bytes, std::string name) : elf_(bytes, std::move(name)) {}

  int architecture() const;
  bool relocatable() const { return elf_.header().e_type == ET_REL; }
  // The architecture of the PTX that the cubin was compiled from, or else the cubin's own.
  int virtual_architecture() const;
  // The options of each ptxas run that contributed to the cubin, in order.
  std::vector<ptx::Optimization> optimizations() const;
  // The options that all those runs share, or the defaults if they differ.
  ptx::Optimization optimization() const;
  // Whether a single ptxas run produced the cubin, as after link-time optimisation, with no linker.
  bool is_whole_program() const;
  // A function's SASS, as bytes to compare. Empty if the cubin does not define the function.
  std::string_view code_of(const std::string& symbol) const { return elf_.contents(".text." + symbol); }
  ptx::Interface interface() const;
  // The symbols of the variables in global and constant memory.
  std::vector<std::string> variables() const;
  std::set<std::string> managed_variables() const;
  std::vector<KernelInfo> kernels() const;
  // By kernel symbol. The values are final only in a linked cubin.
  std::map<std::string, ResourceUse> resources() const;
  // Returns the stack frame size of each function, by symbol, when this kernel calls it.
  std::map<std::string, std::uint32_t, std::less<>> frame_bytes(const std::string& kernel) const;

 private:
  struct ToolRun {
    std::string_view tool, options;
  };
  std::vector<std::string_view> notes(std::string_view section) const;
  std::vector<ToolRun> tool_runs() const;
  using Attributes = std::multimap<std::uint8_t, std::string_view>;
  Attributes attributes(std::string_view section) const;
  KernelInfo describe(std::string_view symbol) const;

  system::ElfFile elf_;
};

// 90 for sm_90.
int architecture_of_cubin(const Elf64_Ehdr& header);

}  // namespace twinwarp::internal::binary
