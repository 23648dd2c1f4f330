// CUDA C++ and NVVM IR to PTX or LTO-IR, and PTX to a cubin.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bundle/architecture.h"
#include "twinwarp/build.h"

namespace twinwarp::internal {

// One source, and how to compile it.
struct Unit {
  enum class Form { kWholeProgram, kRelocatable, kLtoIr };

  std::string file_name() const { return std::filesystem::path(source.name).filename(); }

  const Source& source;
  const BuildOptions& options;
  Architecture architecture;
  std::vector<std::filesystem::path> include_directories;  // Absolute; the source's own folder comes first.
  Form form = Form::kWholeProgram;
};

struct Compiled {
  bool succeeded = false;
  std::string log;                   // It names files as the user does.
  std::string code;                  // PTX, or LTO-IR.
  std::vector<std::string> symbols;  // Of the instances, in order; empty if the compiler does not tell.
};

class Compiler {
 public:
  virtual ~Compiler() = default;
  virtual std::string version() const = 0;
  // `instances` are template instances to make.
  virtual Compiled compile(const Unit& unit, const std::vector<std::string>& instances) const = 0;
  // The symbols of `instances`, in any order and perhaps among others, with `appendix` after the source. No code is
  // wanted. Nothing if that does not compile.
  virtual std::optional<std::vector<std::string>> symbols(const Unit& unit, std::string_view appendix,
                                                          const std::vector<std::string>& instances) const = 0;
};

// Quick, and refuses host code. Throws if it is not installed.
const Compiler& nvrtc();
// Null if it is not installed.
std::unique_ptr<Compiler> find_nvcc();

// The flags that both compilers spell alike.
std::vector<std::string> common_flags(const Unit& unit);
// Those of them that set a part of fast math. The command spells them so too.
std::vector<std::string> math_part_flags(const BuildOptions& options);

inline bool uses_lto(const BuildOptions& options) { return options.lto && !options.debug; }

// Gives PTX or LTO-IR, and throws with libNVVM's log.
std::string compile_nvvm(const Unit& unit);
std::string nvvm_version();

struct ToolOutput {
  std::string code;
  std::string log;
};

// Throws with ptxas's log, in which the PTX is called `name`.
ToolOutput assemble(std::string_view ptx, std::string_view name, const Architecture& architecture,
                    const BuildOptions& options);

}  // namespace twinwarp::internal
