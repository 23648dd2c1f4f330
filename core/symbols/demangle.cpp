#include "core/symbols/demangle.h"

#include <llvm/Demangle/ItaniumDemangle.h>

#include <memory_resource>

#include "core/backend_api/symbols.h"
#include "support/text.h"

namespace twinwarp::internal::symbols {
namespace {

namespace itanium = llvm::itanium_demangle;
using itanium::Node;

// GCC's demangler has the same limit. It also bounds the recursion of LLVM's, which has no limit of its own.
constexpr std::size_t kMaxSymbolLength = 1024;

// The allocator that LLVM's parser asks for. Nodes own nothing, so they are never destroyed.
class Arena {
 public:
  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  template <typename T, typename... Arguments>
  T* makeNode(Arguments&&... arguments) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T(std::forward<Arguments>(arguments)...);
  }
  void* allocateNodeArray(std::size_t count) { return memory_.allocate(count * sizeof(Node*), alignof(Node*)); }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  void reset() { memory_.release(); }

 private:
  std::pmr::monotonic_buffer_resource memory_;
};

// LLVM's parser, extended to two forms that GCC's accepts.
class Parser : public itanium::AbstractManglingParser<Parser, Arena> {
 public:
  using AbstractManglingParser::AbstractManglingParser;

  const Node* parse_symbol() {
    const char* const start = First;
    if (const Node* root = parse()) return root;
    reset(start, Last);
    ForwardTemplateRefs.clear();
    has_old_unresolved_names_ = true;
    return parse();
  }

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  // GCC writes `Trait<T>::value` as "sr", any type, and a name. That is ambiguous with the ABI's form.
  Node* parseUnresolvedName(bool is_global) {
    if (!has_old_unresolved_names_ || look(2) == 'N' || !consumeIf("sr"))
      return AbstractManglingParser::parseUnresolvedName(is_global);
    Node* type = parseType();
    Node* member = type != nullptr ? parseBaseUnresolvedName() : nullptr;
    return member != nullptr ? make<itanium::QualifiedName>(type, member) : nullptr;
  }

  // Numba writes a length with a leading zero.
  Node* parseUnqualifiedName(NameState* state, Node* scope, itanium::ModuleName* module) {
    consumeIf('0');
    return AbstractManglingParser::parseUnqualifiedName(state, scope, module);
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  bool has_old_unresolved_names_ = false;
};

template <typename T>
const T& as(const Node& node) {
  return static_cast<const T&>(node);
}

bool is_private_scope(const Node& node) {
  if (node.getKind() != Node::KNameType) return false;
  const std::string_view name = node.getBaseName();
  return name == "(anonymous namespace)" || name.starts_with("_INTERNAL_");
}

// LLVM's printer, with GCC's spellings where the two differ.
class Printer final : public itanium::OutputBuffer {
 public:
  ~Printer() override { std::free(getBuffer()); }

  std::string text_of(const Node& node) {
    const std::size_t start = getCurrentPosition();
    node.print(*this);
    std::string text(std::string_view(*this).substr(start));
    setCurrentPosition(start);
    return text;
  }

  void printLeft(const Node& node) override {
    switch (node.getKind()) {
      case Node::KAbiTagAttr:  // Numba encodes its compiler settings in these.
        return printLeft(*as<itanium::AbiTagAttr>(node).Base);
      case Node::KNestedName:
        return print_nested(as<itanium::NestedName>(node));
      case Node::KLocalName:
        return print_local(as<itanium::LocalName>(node));
      case Node::KTemplateArgs:
        return as<itanium::TemplateArgs>(node).match([&](auto arguments, auto...) { print_arguments(arguments); });
      case Node::KClosureTypeName:
        *this += "{lambda";
        as<itanium::ClosureTypeName>(node).printDeclarator(*this);
        return as<itanium::ClosureTypeName>(node).match(
            [&](auto, auto, auto, auto, auto count) { print_ordinal(count); });
      case Node::KUnnamedTypeName:
        *this += "{unnamed type";
        return as<itanium::UnnamedTypeName>(node).match([&](auto count) { print_ordinal(count); });
      case Node::KPrefixExpr:
        return as<itanium::PrefixExpr>(node).match([&](auto prefix, const Node* operand, auto...) {
          prefix == "&" && operand->getKind() == Node::KFunctionEncoding
              ? print_address(as<itanium::FunctionEncoding>(*operand))
              : OutputBuffer::printLeft(node);
        });
      case Node::KNameType:
        *this += node.getBaseName() == "std::nullptr_t" ? "decltype(nullptr)" : node.getBaseName();
        return;
      default:
        return OutputBuffer::printLeft(node);
    }
  }

 private:
  void print_nested(const itanium::NestedName& nested) {
    const std::size_t start = getCurrentPosition();
    if (!is_private_scope(*nested.Qual)) nested.Qual->print(*this);
    if (is_private_scope(*nested.Name)) return;
    if (getCurrentPosition() != start) *this += "::";
    nested.Name->print(*this);
  }

  // The enclosing function has no return type.
  void print_local(const itanium::LocalName& local) {
    if (local.Encoding->getKind() != Node::KFunctionEncoding) return OutputBuffer::printLeft(local);
    as<itanium::FunctionEncoding>(*local.Encoding).match([&](const Node* /*result*/, auto... rest) {
      itanium::FunctionEncoding(nullptr, rest...).print(*this);
    });
    *this += "::";
    local.Entity->print(*this);
  }

  // "&ns::f", but "&(f(int))".
  void print_address(const itanium::FunctionEncoding& function) {
    *this += '&';
    if (function.getName()->getKind() == Node::KNestedName) return function.getName()->print(*this);
    printOpen();
    function.print(*this);
    printClose();
  }

  // GCC separates two closing brackets, unless an empty pack follows the inner one.
  void print_arguments(itanium::NodeArray arguments) {
    const itanium::ScopedOverride<bool> inside(TemplateTracker.InsideTemplate, true);
    *this += '<';
    arguments.printWithComma(*this);
    const Node* last = arguments.empty() ? nullptr : arguments[arguments.size() - 1];
    const bool ends_in_empty_pack = last != nullptr && last->getKind() == Node::KTemplateArgumentPack &&
                                    as<itanium::TemplateArgumentPack>(*last).getElements().empty();
    *this += back() == '>' && !ends_in_empty_pack ? " >" : ">";
  }

  // A symbol numbers the second closure or unnamed type of a scope 0.
  void print_ordinal(std::string_view count) {
    *this << '#' << (count.empty() ? 1 : to_number<unsigned>(count).value_or(0) + 2) << '}';
  }
};

class SymbolTree {
 public:
  explicit SymbolTree(const std::string& symbol)
      : text_(backend::without_static_prefix(symbol)), parser_(text_.begin(), text_.end()) {
    // Without the prefix, `f` would be read as the type `float`.
    if (text_.starts_with("_Z") && text_.size() <= kMaxSymbolLength) root_ = parser_.parse_symbol();
  }

  std::string name() {
    if (root_ == nullptr) return std::string(text_);
    return printer_.text_of(function() != nullptr ? *function()->getName() : *root_);
  }

  std::string signature() {
    if (function() == nullptr) return name();
    std::string text;
    function()->match([&](const Node* /*result*/, auto... rest) {
      text = printer_.text_of(itanium::FunctionEncoding(nullptr, rest...));
    });
    return text;
  }

  std::optional<Declaration> declaration() {
    if (function() == nullptr) return std::nullopt;
    Declaration declaration{.parameters = types_of(function()->getParams())};
    if (function()->getName()->getKind() == Node::KNameWithTemplateArgs) {
      CppType instance = type_of(*function()->getName());
      declaration.template_name = std::move(instance.name);
      declaration.template_arguments = std::move(instance.children);
    }
    return declaration;
  }

 private:
  const itanium::FunctionEncoding* function() const {
    const bool is_function = root_ != nullptr && root_->getKind() == Node::KFunctionEncoding;
    return is_function ? &as<itanium::FunctionEncoding>(*root_) : nullptr;
  }

  CppType type_of(const Node& written) {
    using enum CppType::Kind;
    CppType type{.spelling = printer_.text_of(written)};
    const Node* node = written.getSyntaxNode(printer_);
    // A forward reference can form a cycle, which only the printer guards against.
    if (std::ranges::count(enclosing_, node) != 0) return type;
    enclosing_.push_back(node);
    if (node->getKind() == Node::KQualType) {
      std::string spelling = std::move(type.spelling);
      type = type_of(*as<itanium::QualType>(*node).getChild());
      type.spelling = std::move(spelling);
    } else if (node->getKind() == Node::KPointerType) {
      type = {kPointer, type.spelling, "", {type_of(*as<itanium::PointerType>(*node).getPointee())}};
    } else if (node->getKind() == Node::KArrayType) {
      as<itanium::ArrayType>(*node).match(
          [&](const Node* element, auto...) { type = {kArray, type.spelling, "", {type_of(*element)}}; });
    } else if (node->getKind() == Node::KFunctionType) {
      as<itanium::FunctionType>(*node).match(
          [&](auto, auto parameters, auto...) { type = {kFunction, type.spelling, "", types_of(parameters)}; });
    } else if (node->getKind() == Node::KNameWithTemplateArgs) {
      const auto& instance = as<itanium::NameWithTemplateArgs>(*node);
      as<itanium::TemplateArgs>(*instance.TemplateArgs).match([&](auto arguments, auto...) {
        type = {kTemplate, type.spelling, printer_.text_of(*instance.Name), types_of(arguments)};
      });
    } else {
      type.name = type.spelling;
    }
    enclosing_.pop_back();
    return type;
  }

  std::vector<CppType> types_of(itanium::NodeArray nodes) {
    std::vector<CppType> types;
    for (const Node* node : nodes) {
      if (node->getKind() == Node::KTemplateArgumentPack) {
        std::ranges::move(types_of(as<itanium::TemplateArgumentPack>(*node).getElements()), std::back_inserter(types));
      } else if (node->getKind() == Node::KParameterPackExpansion) {
        expand(as<itanium::ParameterPackExpansion>(*node), types);
      } else {
        types.push_back(type_of(*node));
      }
    }
    return types;
  }

  // Printing the pattern makes the printer find its pack. The printer's pack index then selects each element.
  void expand(const itanium::ParameterPackExpansion& expansion, std::vector<CppType>& types) {
    constexpr unsigned kNoPack = std::numeric_limits<unsigned>::max();
    const itanium::ScopedOverride<unsigned> index(printer_.CurrentPackIndex, kNoPack);
    const itanium::ScopedOverride<unsigned> size(printer_.CurrentPackMax, kNoPack);
    printer_.text_of(*expansion.getChild());
    if (printer_.CurrentPackMax == kNoPack) return types.push_back(type_of(expansion));
    for (unsigned element = 0; element < printer_.CurrentPackMax; ++element) {
      printer_.CurrentPackIndex = element;
      types.push_back(type_of(*expansion.getChild()));
    }
  }

  std::string_view text_;
  Parser parser_;
  const Node* root_ = nullptr;
  Printer printer_;
  std::vector<const Node*> enclosing_;  // The nodes that `type_of` is inside.
};

}  // namespace

std::optional<Declaration> parse_function_symbol(const std::string& symbol) { return SymbolTree(symbol).declaration(); }
std::string demangled_name(const std::string& symbol) { return SymbolTree(symbol).name(); }
std::string demangled_signature(const std::string& symbol) { return SymbolTree(symbol).signature(); }

}  // namespace twinwarp::internal::symbols
