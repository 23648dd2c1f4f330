#include "backend_sim/jit/object_code.h"

#include <dlfcn.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>

#include <cstring>
#include <mutex>

#include "backend_sim/jit/instruction_order.h"
#include "backend_sim/x86/vector_unit.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::jit {
namespace {

void require(llvm::Error error) {
  if (!error) return;
  throw Error(
      {.code = Code::kUnknown,
       .cause = "the simulator cannot load its code: " + llvm::toString(std::move(error)),
       .remedy = "Check that this process has memory left (`ulimit -v`), and is allowed to map executable memory."});
}

template <class T>
T require(llvm::Expected<T> result) {
  require(result.takeError());
  return std::move(*result);
}

llvm::orc::JITTargetMachineBuilder describe_host() {
  // By default, LLVM aborts.
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  // A tail-merged access or call would lose its line. The second scheduler takes time, and an out-of-order core gains
  // nothing from it. This copy of LLVM is private, so setting its options is safe.
  const char* const options[] = {"twinwarp", "-enable-tail-merge=false", "-disable-post-ra",
                                 register_instruction_order()};
  llvm::cl::ParseCommandLineOptions(std::size(options), options);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = require(llvm::orc::JITTargetMachineBuilder::detectHost());
  host.addFeatures({cpu::extra_target_features()});
  host.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  host.setCodeGenOptLevel(llvm::CodeGenOptLevel::Default);
  host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return host;
}

const llvm::orc::JITTargetMachineBuilder& host() {
  static const auto* const description = new llvm::orc::JITTargetMachineBuilder(describe_host());
  return *description;
}

// A library's constructor may launch a kernel, and wait for it with the dynamic loader's lock held. So the loader is
// asked only for the math functions that an old CPU has no instruction for.
llvm::Expected<llvm::orc::JITDylibSP> make_host_library(llvm::orc::LLJIT& jit) {
  llvm::orc::JITDylib& library = jit.getExecutionSession().createBareJITDylib("host");
  const auto symbol = [&](const char* name, auto* function) {
    return llvm::orc::SymbolMap::value_type(
        jit.mangleAndIntern(name), llvm::orc::ExecutorSymbolDef::fromPtr(function, llvm::JITSymbolFlags::Exported));
  };
  require(library.define(llvm::orc::absoluteSymbols(llvm::orc::SymbolMap{
      symbol("memcpy", &std::memcpy), symbol("memmove", &std::memmove), symbol("memset", &std::memset)})));
  library.addGenerator(
      std::make_unique<llvm::orc::DynamicLibrarySearchGenerator>(llvm::sys::DynamicLibrary(RTLD_DEFAULT), '\0'));
  return &library;
}

struct Session {
  // It only links, and working out the host's features would delay a start from the cache.
  std::unique_ptr<llvm::orc::LLJIT> jit = require(llvm::orc::LLJITBuilder()
                                                      .setJITTargetMachineBuilder({host().getTargetTriple()})
                                                      .setProcessSymbolsJITDylibSetup(make_host_library)
                                                      .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                                                      .create());

  // Libraries are cleared and reused, since LLVM 22 leaks some memory for each JITDylib.
  std::shared_ptr<llvm::orc::JITDylib> take_library() {
    const std::lock_guard lock(mutex);
    if (spare_libraries.empty()) {
      llvm::Expected<llvm::orc::JITDylib&> created = jit->createJITDylib("kernel" + std::to_string(libraries++));
      require(created.takeError());
      spare_libraries.push_back(&*created);
    }
    llvm::orc::JITDylib* taken = spare_libraries.back();
    spare_libraries.pop_back();
    return {taken, [this](llvm::orc::JITDylib* unused) {
              llvm::consumeError(unused->clear());
              const std::lock_guard lock(mutex);
              spare_libraries.push_back(unused);
            }};
  }

  std::mutex mutex;
  std::vector<llvm::orc::JITDylib*> spare_libraries;
  std::uint64_t libraries = 0;
};

// Never destroyed: a program may unload its modules at any point of its exit.
Session& session() {
  static auto* const instance = new Session;
  return *instance;
}

std::unique_ptr<llvm::TargetMachine> create_machine(Effort effort) {
  llvm::orc::JITTargetMachineBuilder builder = host();
  if (effort == Effort::kQuick) builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  return require(builder.createTargetMachine());
}

// LLVM reports a frame's size only as a diagnostic.
class FrameCounter final : public llvm::DiagnosticHandler {
 public:
  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    const auto* frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(&info);
    if (frame != nullptr) bytes += frame->getStackSize();
    return frame != nullptr;
  }

  std::uint64_t bytes = 0;
};

}  // namespace

void set_target(llvm::Module& module) {
  module.setTargetTriple(host().getTargetTriple());
  module.setDataLayout(host().getTargetTriple().computeDataLayout());
}

ObjectCode generate_code(llvm::Module& module, Effort effort) {
  const std::unique_ptr<llvm::TargetMachine> machine = create_machine(effort);
  for (llvm::Function& function : module) {
    function.setDoesNotThrow();
    if (!function.isDeclaration()) function.addFnAttr("warn-stack-size", "0");
  }
  auto handler = std::make_unique<FrameCounter>();
  const FrameCounter& frames = *handler;
  module.getContext().setDiagnosticHandler(std::move(handler));
  const auto file = require(llvm::orc::SimpleCompiler(*machine)(module));
  return {file->getBuffer().str(), frames.bytes};
}

const std::string& host_target() {
  static const auto* const target =
      new std::string(host().getTargetTriple().str() + " " + host().getCPU() + " " + host().getFeatures().getString());
  return *target;
}

std::shared_ptr<void> load_object(std::string_view object, const char* entry, const ir::Natives& natives) {
  llvm::orc::LLJIT& jit = *session().jit;
  const std::shared_ptr<llvm::orc::JITDylib> library = session().take_library();
  llvm::orc::SymbolMap symbols;
  for (const auto& [name, native] : natives) {
    symbols[jit.mangleAndIntern(name)] = {llvm::orc::ExecutorAddr::fromPtr(native.address),
                                          llvm::JITSymbolFlags::Callable};
  }
  if (!symbols.empty()) require(library->define(llvm::orc::absoluteSymbols(std::move(symbols))));
  require(jit.addObjectFile(*library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  return {library, require(jit.lookup(*library, entry)).toPtr<void*>()};
}

std::vector<unsigned> find_lines(std::string_view object, const char* entry, std::ptrdiff_t distance) {
  std::vector<unsigned> lines;
  const auto file = require(llvm::object::ObjectFile::createObjectFile({object, ""}));
  for (const llvm::object::SymbolRef& symbol : file->symbols()) {
    if (require(symbol.getName()) != entry) continue;
    const llvm::object::SectionedAddress address{require(symbol.getAddress()) + distance,
                                                 require(symbol.getSection())->getIndex()};
    const llvm::DIInliningInfo calls = llvm::DWARFContext::create(*file)->getInliningInfoForAddress(address);
    for (unsigned i = 0; i < calls.getNumberOfFrames(); ++i) lines.push_back(calls.getFrame(i).Line);
  }
  return lines;
}

}  // namespace twinwarp::sim::jit
