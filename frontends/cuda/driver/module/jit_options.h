// The CUjit_option list of a module load or a link, which also carries the logs back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/cuda/driver/state/entry.h"
#include "twinwarp/build.h"
#include "twinwarp/error.h"

namespace twinwarp::driver::module {

class JitOptions {
 public:
  // The caller keeps `values` alive. The logs start empty.
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  BuildOptions for_build() const;
  // Returns PTX text with these options embedded, or nullopt for an image that is already compiled.
  std::optional<std::string> apply_to(const void* image) const;

  // The text of an Error that `body` throws goes to the error log too.
  template <typename Body>
  auto logging(Body body) const {
    try {
      return body();
    } catch (const Error& error) {
      write_log(CU_JIT_ERROR_LOG_BUFFER, error_bytes_, error.what());
      throw;
    }
  }

 private:
  void** find(CUjit_option option) const;
  std::size_t number(CUjit_option option) const;
  void write_log(CUjit_option buffer, std::size_t capacity, std::string_view text) const;

  std::vector<CUjit_option> options_;
  void** values_;
  std::size_t error_bytes_ = 0;
};

}  // namespace twinwarp::driver::module
