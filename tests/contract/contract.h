// What every backend must do alike. No test asks where it runs.
#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/target.h"

namespace twinwarp::test {

class Contract : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (!GetParam().present()) GTEST_SKIP() << "this machine has no GPU";
    device_ = GetParam().open();
    module_ = device_->load(bundle());
  }

  static Bundle bundle() { return Bundle::open(beside_program("contract.twb")); }
  const Device& device() const { return *device_; }
  const Module& module() const { return *module_; }
  Kernel kernel(std::string_view name) const { return module_->kernel(name); }

  template <typename T>
  Array<T> upload(const std::vector<T>& values) const {
    return device_->upload(values);
  }

  template <typename T = int>
  Array<T> zeros(std::size_t count) const {
    return upload(std::vector<T>(count));
  }

 private:
  std::optional<Device> device_;
  std::optional<Module> module_;
};

// {make(0), make(1), ...}
template <typename Make>
auto tabulate(int count, Make make) {
  std::vector<decltype(make(0))> values(count);
  for (int i = 0; i < count; ++i) values[i] = make(i);
  return values;
}

inline std::vector<int> count_to(int count) {
  return tabulate(count, [](int i) { return i; });
}

}  // namespace twinwarp::test
