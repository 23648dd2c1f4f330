// Runs a piece of PTX on the simulator, once for each row of inputs.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "core/backend_api/backend.h"
#include "ptx/parser/header.h"

namespace twinwarp::sim {

using Inputs = std::array<std::uint64_t, 3>;

constexpr std::string_view kHeader = ".version 8.8\n.target sm_90a\n.address_size 64\n";

// The inputs are a, b and c, and the result is d. Each has a register of every width, such as a16, a32 and a64. They
// come from memory, so that nothing is folded. t32, u32, p and q are spare.
inline std::string kernel_around(std::string_view body, std::string_view declarations,
                                 std::string_view header = kHeader) {
  std::string text = fmt::format("{}{}\n", header, declarations) + R"(.entry snippet(.param .u64 rows) {
    .reg .b64 row, offset, a64, b64, c64, d64, wide;
    .reg .b32 a32, b32, c32, d32, t32, u32;
    .reg .b16 a16, b16, c16, d16;
    .reg .pred p, q;
    ld.param.u64 row, [rows];
    mov.u32 a32, %ctaid.x; mov.u32 b32, %ntid.x; mov.u32 c32, %tid.x;
    mad.lo.u32 a32, a32, b32, c32;
    mad.wide.u32 row, a32, 24, row;)";
  for (const char name : {'a', 'b', 'c'}) {
    text += fmt::format("ld.u64 {0}64, [row+{1}]; cvt.u32.u64 {0}32, {0}64; cvt.u16.u64 {0}16, {0}64;", name,
                        8 * (name - 'a'));
  }
  return text + fmt::format("\n{}\n", body) + R"(
    cvt.u64.u32 wide, d32; or.b64 d64, d64, wide; cvt.u64.u16 wide, d16; or.b64 d64, d64, wide;
    st.u64 [row], d64;
  })";
}

struct Case {
  std::string_view body;
  Inputs inputs;
  std::uint64_t expected;
};

class Snippet : public testing::TestWithParam<Schedule> {
 protected:
  void use(const char* model, std::string_view version, std::string_view target) {
    device_ = twinwarp_backend_plugin()->open({.simulator = {.model = model, .schedule = GetParam()}});
    header_ = fmt::format(".version {}\n.target {}\n.address_size 64\n", version, target);
  }

  // There are up to 32 rows, or a multiple of that.
  std::vector<std::uint64_t> run(std::string_view body, std::vector<Inputs> rows, std::string_view declarations = "") {
    const std::string text = kernel_around(body, declarations, header_);
    const ptx::Architecture target = ptx::read_header(text).target.value();
    const backend::Form form{backend::Form::Kind::kPtx, target.number, target.specific(),
                             std::as_bytes(std::span(text)), target.family_specific()};
    const auto module = device_->load({"snippet.ptx", {form}, nullptr});
    const std::size_t bytes = rows.size() * sizeof(Inputs);
    const auto memory = device_->allocate(bytes, MemoryKind::kDevice);
    const Address address = memory->address(), host = reinterpret_cast<Address>(rows.data());
    const auto stream = device_->create_stream(StreamKind::kNonBlocking);
    const std::uint32_t block = std::min<std::size_t>(rows.size(), 32);

    stream->copy(address, host, bytes);
    stream->launch(*module->find_kernel("snippet"), {static_cast<std::uint32_t>(rows.size() / block), block},
                   std::as_bytes(std::span(&address, 1)));
    stream->copy(host, address, bytes);
    stream->synchronize();
    std::vector<std::uint64_t> results;
    results.reserve(rows.size());
    for (const Inputs& row : rows) results.push_back(row[0]);
    return results;
  }

  std::uint64_t run_one(std::string_view body, Inputs inputs = {}, std::string_view declarations = "") {
    return run(body, {inputs}, declarations)[0];
  }

  void expect(std::initializer_list<Case> cases, std::string_view declarations = "") {
    for (const Case& each : cases) EXPECT_EQ(run_one(each.body, each.inputs, declarations), each.expected) << each.body;
  }

  void expect_error(std::string_view body, Code code, const std::string& cause, std::string_view declarations = "") {
    using testing::Property;
    EXPECT_THAT(
        [&] { run_one(body, {}, declarations); },
        testing::Throws<Error>(AllOf(Property(&Error::code, code), Property(&Error::cause, testing::HasSubstr(cause)))))
        << body;
  }

 private:
  std::string header_{kHeader};
  std::shared_ptr<backend::Backend> device_ = twinwarp_backend_plugin()->open({.simulator = {.schedule = GetParam()}});
};

// By default, a short launch runs as bytecode.
inline const auto kEachTier = testing::Values(Schedule::kThread, Schedule::kWarp, Schedule::kAuto);

inline std::string schedule_name(const testing::TestParamInfo<Schedule>& info) {
  if (info.param == Schedule::kAuto) return "bytecode";
  return info.param == Schedule::kThread ? "thread" : "warp";
}

}  // namespace twinwarp::sim
