#include "backend_sim/debug/symbols/entries.h"

#include <map>
#include <unordered_map>

#include "backend_sim/debug/symbols/byte_writer.h"

namespace twinwarp::sim::debug {
namespace {

class EntryEncoder {
 public:
  EntrySections run(const Entry& root) {
    note_ids(root);
    info_.fixed(4, 2).fixed(0, 4).u8(sizeof(std::uint64_t));
    write(root);
    for (const auto& [field, id] : references_)
      std::memcpy(&info_.bytes[field], &offsets_.at(id), sizeof(std::uint32_t));
    return {ByteWriter().with_length(info_).bytes, abbreviations_.u8(0).bytes, locations_.bytes, ranges_.bytes};
  }

 private:
  static constexpr std::size_t kLengthBytes = 4;

  void note_ids(const Entry& entry) {
    if (entry.id != 0) offsets_[entry.id] = 0;
    for (const Entry& child : entry.children) note_ids(child);
  }

  void write(const Entry& entry) {
    if (entry.id != 0) offsets_[entry.id] = kLengthBytes + info_.bytes.size();
    ByteWriter shape, values;
    shape.uleb(entry.tag).u8(entry.children.empty() ? dwarf::DW_CHILDREN_no : dwarf::DW_CHILDREN_yes);
    const std::size_t first_reference = references_.size();
    for (const auto& attribute : entry.attributes) {
      const auto* reference = std::get_if<Entry::Reference>(&attribute.second);
      if (reference != nullptr && !offsets_.contains(reference->id)) continue;
      const auto write_value = [&](const auto& value) { return write(values, attribute.first, value); };
      shape.uleb(attribute.first).uleb(std::visit(write_value, attribute.second));
    }
    const auto [code, is_new] = codes_.try_emplace(shape.bytes, codes_.size() + 1);
    if (is_new) abbreviations_.uleb(code->second).raw(shape.bytes).u8(0).u8(0);
    info_.uleb(code->second);
    for (std::size_t i = first_reference; i < references_.size(); ++i) references_[i].first += info_.bytes.size();
    info_.raw(values.bytes);
    for (const Entry& child : entry.children) write(child);
    if (!entry.children.empty()) info_.u8(0);
  }

  // Each returns the form that it has used.
  static dwarf::Form write(ByteWriter& out, dwarf::Attribute /*name*/, const Entry::Fixed& fixed) {
    out.fixed(fixed.value,
              dwarf::getFixedFormByteSize(fixed.form, {4, sizeof(std::uint64_t), dwarf::DWARF32}).value_or(0));
    return fixed.form;
  }
  static dwarf::Form write(ByteWriter& out, dwarf::Attribute /*name*/, std::uint64_t number) {
    out.uleb(number);
    return dwarf::DW_FORM_udata;
  }
  static dwarf::Form write(ByteWriter& out, dwarf::Attribute /*name*/, std::int64_t number) {
    out.sleb(number);
    return dwarf::DW_FORM_sdata;
  }
  static dwarf::Form write(ByteWriter& out, dwarf::Attribute /*name*/, const std::string& text) {
    out.text(text);
    return dwarf::DW_FORM_string;
  }
  static dwarf::Form write(ByteWriter& out, dwarf::Attribute name, const Entry::Block& block) {
    out.uleb(block.bytes.size()).raw(block.bytes);
    return name == dwarf::DW_AT_const_value ? dwarf::DW_FORM_block : dwarf::DW_FORM_exprloc;
  }
  dwarf::Form write(ByteWriter& out, dwarf::Attribute /*name*/, Entry::Reference reference) {
    references_.emplace_back(out.bytes.size(), reference.id);
    out.fixed(0, 4);
    return dwarf::DW_FORM_ref4;
  }
  dwarf::Form write(ByteWriter& out, dwarf::Attribute name, const std::vector<Entry::Range>& list) {
    ByteWriter& section = name == dwarf::DW_AT_ranges ? ranges_ : locations_;
    out.fixed(section.bytes.size(), 4);
    for (const auto& [begin, end, expression] : list) {
      section.fixed(begin, 8).fixed(end, 8);
      if (name != dwarf::DW_AT_ranges) section.fixed(expression.size(), 2).raw(expression);
    }
    section.fixed(0, 8).fixed(0, 8);
    return dwarf::DW_FORM_sec_offset;
  }

  ByteWriter info_, abbreviations_, locations_, ranges_;
  std::map<std::string, std::size_t> codes_;
  std::unordered_map<std::uint64_t, std::uint32_t> offsets_;
  std::vector<std::pair<std::size_t, std::uint64_t>> references_;  // A field of `info_`, and the id that it names.
};

}  // namespace

EntrySections encode_entries(const Entry& root) { return EntryEncoder().run(root); }

}  // namespace twinwarp::sim::debug
