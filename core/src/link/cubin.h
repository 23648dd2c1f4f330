// What a cubin says of its kernels and symbols.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/elf_file.h"
#include "ptx/link.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

class CubinFile {
 public:
  CubinFile(std::string_view bytes, std::string name) : elf_(bytes, std::move(name)) {}

  int architecture() const;
  bool relocatable() const { return elf_.header().e_type == ET_REL; }
  ptx::Interface interface() const;
  // In global and constant memory.
  std::vector<std::string> variables() const;
  std::set<std::string> managed_variables() const;
  std::vector<KernelInfo> kernels() const;
  // By each kernel's symbol. They are final only once it is linked.
  std::map<std::string, ResourceUse> resources() const;

 private:
  using Attributes = std::multimap<std::uint8_t, std::string_view>;
  Attributes attributes(std::string_view section) const;
  KernelInfo describe(std::string_view symbol) const;

  ElfFile elf_;
};

}  // namespace twinwarp::internal
