#include "bundle/format.h"

#include <fmt/format.h>
#include <schema/bundle_generated.h>
#include <xxhash.h>

#include <cstring>

#include "bundle/architecture.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal {
namespace {

namespace fb = flatbuffers;

constexpr std::uint32_t kFormatVersion = 1;
constexpr std::size_t kCubinAlignment = 16;
constexpr std::uint32_t kMostParameterBytes = 32764;  // CUDA's limit for a launch.
using Checksum = XXH64_hash_t;

static_assert(static_cast<int>(schema::TypeKind::MAX) == static_cast<int>(Type::Kind::kAggregate));

// Each part is made in a statement of its own: the order of a call's arguments is the compiler's choice, and the bytes
// must not depend on it.
class Encoder {
 public:
  explicit Encoder(const BundleState& bundle) : bundle_(bundle) {}

  std::string encode() {
    const auto modules = list(bundle_.modules);
    const auto options = list(bundle_.options);
    const auto tools = list(bundle_.tools);
    schema::FinishBundleBuffer(out_, schema::CreateBundle(out_, kFormatVersion, modules, options, tools));
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }

 private:
  fb::Offset<fb::String> add(std::string_view text) { return out_.CreateString(text.data(), text.size()); }

  fb::Offset<schema::Type> add(Type type) {
    return schema::CreateType(out_, static_cast<schema::TypeKind>(type.kind), type.size);
  }

  fb::Offset<schema::Parameter> add(const Parameter& parameter) {
    const auto spelling = add(parameter.spelling);
    const auto type = add(parameter.type);
    const auto pointee = parameter.pointee == Type{} ? 0 : add(parameter.pointee);
    return schema::CreateParameter(out_, spelling, type, pointee, parameter.offset);
  }

  fb::Offset<schema::Kernel> add(const KernelInfo& kernel) {
    const auto name = add(kernel.name);
    const auto symbol = add(kernel.symbol);
    const auto parameters = list(kernel.parameters);
    const auto& shape = kernel.required_block;
    const auto block = shape ? schema::CreateDim3(out_, shape->x, shape->y, shape->z) : 0;
    return schema::CreateKernel(out_, name, symbol, parameters, kernel.max_threads_per_block, block);
  }

  fb::Offset<schema::Variable> add(const VariableInfo& variable) {
    const auto name = add(variable.name);
    return schema::CreateVariable(out_, name, add(variable.symbol));
  }

  fb::Offset<schema::Cubin> add(const ModuleInfo::Cubin& cubin) {
    const auto architecture = add(cubin.architecture);
    out_.ForceVectorAlignment(cubin.bytes.size(), 1, kCubinAlignment);
    const auto* start = reinterpret_cast<const std::uint8_t*>(cubin.bytes.data());
    return schema::CreateCubin(out_, architecture, out_.CreateVector(start, cubin.bytes.size()));
  }

  fb::Offset<schema::Module> add(const ModuleInfo& module) {
    const std::size_t index = &module - bundle_.modules.data();
    const auto of_this_module = [&](auto items) {
      std::erase_if(items, [&](const auto& item) { return item.module != index; });
      return items;
    };
    const auto name = add(module.name);
    const auto architecture = add(module.ptx_architecture);
    const auto ptx = out_.CreateVector(std::vector{schema::CreatePtx(out_, architecture, add(module.ptx))});
    const auto cubins = list(module.cubins);
    const auto kernels = list(of_this_module(bundle_.kernels));
    const auto variables = list(of_this_module(bundle_.variables));
    return schema::CreateModule(out_, name, ptx, cubins, kernels, variables);
  }

  template <typename T>
  auto list(const std::vector<T>& items) -> fb::Offset<fb::Vector<decltype(add(items[0]))>> {
    std::vector<decltype(add(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const T& item : items) offsets.push_back(add(item));
    return out_.CreateVector(offsets);
  }

  const BundleState& bundle_;
  fb::FlatBufferBuilder out_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view name) : name_(name) {}

  BundleState decode(SharedBytes file) {
    const schema::Bundle& root = verified(file.bytes);
    bundle_.file = std::move(file);
    for (const schema::Module* module : *root.modules()) read(*module);
    for (const fb::String* option : *root.options()) bundle_.options.push_back(option->string_view());
    for (const fb::String* tool : *root.tools()) bundle_.tools.push_back(tool->string_view());
    return std::move(bundle_);
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (holds) return;
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("{} is cut short or damaged: {}", name_, fault),
                 .remedy = "Copy it again, or rebuild it with `twinwarp build`."});
  }

  const schema::Bundle& verified(Bytes file) const {
    constexpr std::size_t kHeaderBytes = sizeof(fb::uoffset_t) + fb::FlatBufferBuilder::kFileIdentifierLength;
    require(file.size() >= kHeaderBytes, fmt::format("it has only {} bytes", file.size()));
    if (!schema::BundleBufferHasIdentifier(file.data())) {
      throw Error({.code = Code::kInvalidImage,
                   .cause = fmt::format("{} is not a twinwarp bundle, or its start is damaged", name_),
                   .remedy = "Make one with `twinwarp build SOURCE -o OUT.twb`."});
    }
    const Bytes buffer = file.first(file.size() - sizeof(Checksum));
    Checksum stored = 0;
    std::memcpy(&stored, file.data() + buffer.size(), sizeof stored);
    require(stored == XXH3_64bits(buffer.data(), buffer.size()), "its checksum does not match");

    require(buffer.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "it is larger than a bundle can be");
    fb::Verifier verifier(reinterpret_cast<const std::uint8_t*>(buffer.data()), buffer.size());
    require(schema::VerifyBundleBuffer(verifier), "its structure is broken");
    const schema::Bundle& root = *schema::GetBundle(buffer.data());
    require(root.format_version() != 0, "it has no format version");
    if (root.format_version() > kFormatVersion) {
      throw Error({.code = Code::kInvalidImage,
                   .cause = fmt::format("{} has format version {}, and this twinwarp reads up to {}", name_,
                                        root.format_version(), kFormatVersion),
                   .remedy = "Upgrade twinwarp, or rebuild the bundle with this one."});
    }
    return root;
  }

  std::string_view read_architecture(const fb::String& name) const {
    require(Architecture::parse(name.string_view()).has_value(), "an architecture has no valid name");
    return name.string_view();
  }

  // A kind that a later version added is checked by its size alone.
  static Type read(const schema::Type* type) {
    if (type == nullptr) return {};
    const bool known = type->kind() <= schema::TypeKind::MAX;
    return {known ? static_cast<Type::Kind>(type->kind()) : Type::Kind::kUnknown, type->size()};
  }

  KernelInfo read(const schema::Kernel& stored) const {
    KernelInfo kernel{.name = stored.name()->str(),
                      .symbol = stored.symbol()->str(),
                      .module = bundle_.modules.size(),
                      .max_threads_per_block = stored.max_threads_per_block()};
    if (const schema::Dim3* block = stored.required_block())
      kernel.required_block.emplace(block->x(), block->y(), block->z());
    std::uint64_t end = 0;
    for (const schema::Parameter* parameter : *stored.parameters()) {
      require(parameter->offset() >= end, "a kernel's parameters overlap");
      end = std::uint64_t{parameter->offset()} + parameter->type()->size();
      require(end <= kMostParameterBytes, "a kernel's parameters are too large");
      kernel.parameters.push_back(
          {parameter->spelling()->str(), read(parameter->type()), read(parameter->pointee()), parameter->offset()});
    }
    return kernel;
  }

  void read(const schema::Module& stored) {
    require(stored.ptx() != nullptr && stored.ptx()->size() != 0, "a module has no PTX");
    const schema::Ptx& ptx = *stored.ptx()->Get(0);
    ModuleInfo module{.name = stored.name()->string_view(),
                      .ptx = ptx.text()->string_view(),
                      .ptx_architecture = read_architecture(*ptx.architecture())};
    for (const schema::Cubin* cubin : *stored.cubins()) {
      const auto bytes = std::as_bytes(std::span(cubin->bytes()->data(), cubin->bytes()->size()));
      require(text_of(bytes).starts_with("\177ELF"), "a cubin is no ELF file");
      module.cubins.push_back({read_architecture(*cubin->architecture()), bytes});
    }
    for (const schema::Kernel* kernel : *stored.kernels()) bundle_.kernels.push_back(read(*kernel));
    for (const schema::Variable* variable : *stored.variables()) {
      bundle_.variables.push_back({variable->name()->str(), variable->symbol()->str(), bundle_.modules.size()});
    }
    bundle_.modules.push_back(std::move(module));
  }

  std::string_view name_;
  BundleState bundle_;
};

}  // namespace

SharedBytes encode_bundle(const BundleState& bundle) {
  std::string file = Encoder(bundle).encode();
  const Checksum checksum = XXH3_64bits(file.data(), file.size());
  file.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  return SharedBytes::copy_of(bytes_of(file));
}

BundleState decode_bundle(SharedBytes file, std::string_view name) { return Decoder(name).decode(std::move(file)); }

}  // namespace twinwarp::internal
