// What a cubin says of its kernels and symbols.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/link/elf_file.h"
#include "ptx/edit/link.h"
#include "ptx/syntax/module.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

class CubinFile {
 public:
  CubinFile(std::string_view bytes, std::string name) : elf_(bytes, std::move(name)) {}

  int architecture() const;
  bool relocatable() const { return elf_.header().e_type == ET_REL; }
  // That of the PTX which it was made from, or else its own.
  int virtual_architecture() const;
  // What each run of ptxas that made a part of it was allowed, in order.
  std::vector<ptx::Optimization> optimizations() const;
  // The same, if all parts agree, and else the default.
  ptx::Optimization optimization() const;
  // One run of ptxas made it, as after link-time optimisation, and no linker did.
  bool is_whole_program() const;
  // A function's machine code, to compare with another's. Empty if it defines none of that name.
  std::string_view code_of(const std::string& symbol) const { return elf_.contents(".text." + symbol); }
  ptx::Interface interface() const;
  // In global and constant memory.
  std::vector<std::string> variables() const;
  std::set<std::string> managed_variables() const;
  std::vector<KernelInfo> kernels() const;
  // By each kernel's symbol. They are final only once it is linked.
  std::map<std::string, ResourceUse> resources() const;
  // The stack that each function takes when this kernel calls it, by symbol.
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

  ElfFile elf_;
};

}  // namespace twinwarp::internal
