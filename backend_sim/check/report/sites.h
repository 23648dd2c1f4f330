// Maps the instructions of checked kernels to their sources. It outlives their modules, since shadow memory still
// refers to them.
#pragma once

#include <map>
#include <shared_mutex>
#include <unordered_map>

#include "core/backend_api/checks.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::check {

using backend::FindingKind;
using backend::Role;

// Thread-safe.
class Sites {
 public:
  // Returns the module's BlockContext::first_site, which is the same for the same text.
  std::uint32_t add_module(std::string_view digest, std::size_t lines);
  void add_function(std::uint32_t first_site, const ptx::Module& module, const ptx::Function& function);

  // An instruction of a called function is a site of its own for each chain of calls, as if it were inlined.
  std::uint32_t called_from(std::uint32_t caller, std::uint32_t site);

  backend::Place place_of(std::uint32_t site, Role role) const;
  // An unrolled loop has many sites on one source line. This returns the same site for all of them.
  std::uint32_t first_on_same_line(std::uint32_t site) const;
  // The same, but with no line information it returns one site for the whole function.
  std::uint32_t first_in_same_source(std::uint32_t site) const;
  // Whether the two may be copies that the compiler made of one barrier, in unrolling or unswitching a loop.
  bool may_be_copies(std::uint32_t site, std::uint32_t other) const;

  // The object from which a site first read an uninitialised value.
  struct Source {
    std::uint64_t object = 0;
    std::string variable;
  };
  void note_source(std::uint32_t site, Source source);
  Source source_of(std::uint32_t site) const;

 private:
  struct Line {
    std::uint32_t first_site;
    std::vector<backend::Place::Line> source;
    bool is_in_loop = false;
  };
  struct Site {
    const std::string* module;
    std::uint32_t ptx_line;
    const Line* line;  // Null with no line info.
    std::string instruction;
    std::uint32_t function;  // Its first site.
  };
  struct Called {
    std::uint32_t caller, site, first_on_same_line;
  };

  std::uint32_t find_or_add_called(std::uint32_t caller, std::uint32_t site);
  std::uint32_t add_called(std::uint32_t caller, std::uint32_t site);
  // A site with no call chain gets a `caller` of 0.
  Called split(std::uint32_t site) const;

  mutable std::shared_mutex mutex_;
  std::unordered_map<std::uint32_t, Source> sources_;
  std::uint32_t next_site_ = 1;
  std::map<std::string, std::uint32_t, std::less<>> modules_;
  std::map<std::uint32_t, std::string> module_names_;
  std::map<std::vector<std::uint32_t>, Line> lines_;
  std::unordered_map<std::uint32_t, Site> sites_;
  std::unordered_map<std::uint32_t, Called> called_;
  std::unordered_map<std::uint64_t, std::uint32_t> by_caller_and_site_;
};

}  // namespace twinwarp::sim::check
