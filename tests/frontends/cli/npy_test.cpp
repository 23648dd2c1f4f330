#include "frontends/cli/npy/npy.h"

#include <numeric>

#include "tests/support/scratch_folder.h"

namespace twinwarp::cli::npy {
namespace {

using testing::ElementsAre;

std::string sample(const std::string& name) {
  return internal::system::read_file(TWINWARP_SOURCE_DIR "/tests/frontends/cli/npy/" + name + ".npy");
}

std::string zero_to_23() {
  std::array<float, 24> values{};
  std::iota(values.begin(), values.end(), 0.0F);
  return {reinterpret_cast<const char*>(values.data()), sizeof values};
}

TEST(Npy, EveryLayoutGivesTheSameArray) {
  for (const char* name : {"plain", "version2", "version3", "fortran", "big_endian"}) {
    const Array array = parse_npy(sample(name), name);
    EXPECT_EQ(array.dtype->name, "float32") << name;
    EXPECT_THAT(array.shape, ElementsAre(2, 3, 4)) << name;
    EXPECT_EQ(array.data, zero_to_23()) << name;
  }
}

TEST(Npy, EachPartOfAComplexNumberIsSwappedByItself) {
  EXPECT_EQ(parse_npy(sample("big_endian_complex"), "").data, zero_to_23());
}

TEST(Npy, WritesWhatNumPyWrites) {
  const Array array{Dtype::named("float32"), {2, 3, 4}, zero_to_23()};
  EXPECT_EQ(npy_header(array) + array.data, sample("plain"));
  EXPECT_THAT(npy_header({Dtype::named("uint8"), {5}}),
              testing::HasSubstr("'|u1', 'fortran_order': False, 'shape': (5,)"));
}

TEST(Npy, EveryCutIsRefused) {
  const std::string file = sample("fortran");
  for (std::size_t size = 0; size < file.size(); ++size) {
    ASSERT_THAT([&] { parse_npy(file.substr(0, size), "x.npy"); }, fails_with(Code::kInvalidValue, "'x.npy'")) << size;
  }
}

TEST(Npy, WhatAKernelCannotTakeIsRefusedByName) {
  const auto parsing = [](const std::string& file) { return [=] { parse_npy(file, "x.npy"); }; };
  EXPECT_THAT(parsing(sample("records")), fails_with(Code::kInvalidValue, "structured dtype"));
  EXPECT_THAT(parsing("PK\3\4"), fails_with(Code::kInvalidValue, ".npz"));
  std::string text = sample("plain");
  EXPECT_THAT(parsing(text.replace(text.find("<f4"), 3, "<U1")), fails_with(Code::kInvalidValue, "'<U1'"));
  EXPECT_THAT(parsing(npy_header({Dtype::named("int8"), {1ULL << 32, 1ULL << 32}})),
              fails_with(Code::kInvalidValue, "too large"));
}

}  // namespace
}  // namespace twinwarp::cli::npy
