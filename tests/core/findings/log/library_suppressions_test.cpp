#include "core/findings/library_suppressions.h"

#include <gtest/gtest.h>

#include "core/findings/log.h"

namespace twinwarp::test::library_suppression_tests {
namespace {

using backend::FindingKind;
using backend::Role;
using internal::findings::is_library_idiom;
using Lines = std::vector<backend::Place::Line>;

constexpr const char* kSelect = "_ZN3cub23DeviceSelectSweepKernelILNS_10SelectImplE1EEEvv";
constexpr const char* kLibraryStorage = "_ZN6thrust8cuda_cub4core5shmemE";
constexpr const char* kFunctorStorage = "_ZZNK4LessclEiiE4seen";
constexpr const char* kSelectHeader = "/cuda/include/cub/agent/agent_select_if.cuh";

backend::Finding race_in(const std::string& kernel, const Lines& lines = {}) {
  return {.kind = FindingKind::kRace,
          .places = {{.role = Role::kWritten, .source = lines, .kernel = kernel, .block = Dim3(1)},
                     {.role = Role::kAlsoRead, .source = lines, .kernel = kernel, .block = Dim3(0)}}};
}

backend::Finding use_of(const std::string& variable, const Lines& read, const std::string& kernel = kSelect) {
  return {.kind = FindingKind::kUninitialized,
          .places = {{.role = Role::kUsed, .source = {{"less.cu", 1}}, .kernel = kernel},
                     {.role = Role::kRead, .source = read}},
          .variable = variable};
}

TEST(LibrarySuppressions, CompactionInPlaceIsCoveredOnlyInTheLibrarysOwnCode) {
  EXPECT_TRUE(is_library_idiom(race_in(kSelect)));
  EXPECT_TRUE(is_library_idiom(race_in(kSelect, {{kSelectHeader, 1}})));
  EXPECT_TRUE(is_library_idiom(race_in("_ZN7wrapper3cub23DeviceSelectSweepKernelEv")));
  EXPECT_FALSE(is_library_idiom(race_in(kSelect, {{"iterator.cu", 1}, {kSelectHeader, 1}})));
  EXPECT_FALSE(is_library_idiom(race_in(kSelect, {{"/cuda/include/cub/agent/agent_scan.cuh", 1}})));
  EXPECT_FALSE(is_library_idiom(race_in("_Z23DeviceSelectSweepKernelv")));
  EXPECT_FALSE(is_library_idiom(race_in("_ZN3cub16DeviceScanKernelEv")));
  EXPECT_FALSE(is_library_idiom(race_in("_ZN3cub23DeviceSelectSweepKernelILNS_10SelectImplE0EEEvv")));
}

TEST(LibrarySuppressions, OtherRacesInACompactionAreNotCovered) {
  std::vector<backend::Finding> races(5, race_in(kSelect));
  races[0].places[1].role = Role::kAlsoWritten;
  races[1].places[1].block = races[1].places[0].block;
  races[2].places[1].kernel = "fill";
  races[3].variable = kFunctorStorage;
  races[4].message = "a write is not synchronised with a read in another stream";
  for (std::size_t index = 0; index < races.size(); ++index) EXPECT_FALSE(is_library_idiom(races[index])) << index;
}

TEST(LibrarySuppressions, TheSpareSlotMustBeTheLibrarysOwn) {
  backend::Finding race = race_in("_ZN3cub20DeviceRleSweepKernelEv");
  race.variable = "_ZZN3cub20DeviceRleSweepKernelEvE12temp_storage";
  EXPECT_FALSE(is_library_idiom(race));
  race.places[1].role = Role::kAlsoWritten;
  EXPECT_TRUE(is_library_idiom(race));
  race.variable = kFunctorStorage;
  EXPECT_FALSE(is_library_idiom(race));
}

TEST(LibrarySuppressions, AnUninitialisedValueMustBeReadByTheLibraryFromItsOwnStorage) {
  EXPECT_TRUE(is_library_idiom(use_of(kLibraryStorage, {})));
  EXPECT_TRUE(is_library_idiom(use_of(kLibraryStorage, {{kSelectHeader, 1}})));
  EXPECT_FALSE(is_library_idiom(use_of(kLibraryStorage, {{"less.cu", 1}, {kSelectHeader, 1}})));
  EXPECT_FALSE(is_library_idiom(use_of(kLibraryStorage, {}, "_Z4blurv")));
  EXPECT_FALSE(is_library_idiom(use_of(kFunctorStorage, {})));
  EXPECT_FALSE(is_library_idiom(use_of("", {{kSelectHeader, 1}})));
}

TEST(LibrarySuppressions, AreCountedAndAreOffWhenStrict) {
  for (const CheckMode mode : {CheckMode::kOn, CheckMode::kStrict}) {
    internal::findings::FindingLog log(mode);
    log.receive(race_in(kSelect));
    internal::report::Report report;
    log.fill(report);
    EXPECT_EQ(report.suppressed, mode == CheckMode::kOn ? 1 : 0);
    EXPECT_EQ(report.findings.size(), 1 - report.suppressed);
  }
}

}  // namespace
}  // namespace twinwarp::test::library_suppression_tests
