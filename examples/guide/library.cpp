// The examples of docs/library.md.
#include <twinwarp/twinwarp.h>

#include <iostream>

#include "kernels.twb.h"

namespace {

bool first_program() {
  const auto device = twinwarp::Device::open();
  const auto scale = device.load(twinwarp::embedded::kernels()).kernel("scale");
  const auto values = device.upload(std::vector{1.0F, 2.0F, 3.0F});
  scale.launch({.grid = 1, .block = 32}, values, 2.0F, 3);
  const std::vector<float> result = values.download();  // 2, 4, 6
  return result == std::vector{2.0F, 4.0F, 6.0F};
}

bool arrays(const twinwarp::Device& device) {
  const auto grid = device.allocate<int>({2, 3});
  grid.upload(std::vector{1, 2, 3, 4, 5, 6});
  const auto column = grid.select(2, /*axis=*/1);  // 3, 6

  int table[2][2] = {};
  column.download(twinwarp::HostView(&table[0][0], {2, 2}).select(0, /*axis=*/1));
  return table[0][0] == 3 && table[1][0] == 6 && table[0][1] == 0;
}

bool streams(const twinwarp::Device& device, const twinwarp::Kernel& scale) {
  const auto pinned = device.allocate<float>(1000, twinwarp::MemoryKind::kPinned);
  const auto values = device.allocate<float>(1000);
  std::ranges::fill(pinned.host_view(), 1.0F);

  const auto stream = device.create_stream();
  const auto start = device.create_event();
  const auto stop = device.create_event();
  stream.record(start);
  stream.copy(values, pinned);
  scale.launch(stream, {.grid = 4, .block = 256}, values, 3.0F, 1000);
  stream.copy(pinned, values);
  stream.record(stop);
  stop.synchronize();
  const float milliseconds = stop.milliseconds_since(start);
  return milliseconds > 0 && pinned.host_view()[999] == 3.0F;
}

bool reductions(const twinwarp::Device& device) {
  const auto numbers = device.upload(std::vector{2, 3, 7});
  const twinwarp::Reduction<int> sum(device, twinwarp::Operator::kSum);
  const twinwarp::Reduction<int> product(device, "__device__ int combine(int a, int b) { return a * b; }");
  const int both = sum(numbers) + product(numbers);  // 12 + 42
  return both == 54;
}

void scale_theirs(void* context, void* their_stream, float* pointer, int count) {
  const auto device = twinwarp::Device::open({.borrowed_context = context});
  const auto stream = device.borrow_stream(their_stream);
  const auto values = device.borrow(pointer, count);
  device.load(twinwarp::embedded::kernels()).kernel("scale").launch(stream, {.block = 32}, values, 2.0F, count);
}

bool borrowing(const twinwarp::Device& device) {
  const auto stream = device.create_stream();
  const auto values = device.upload(std::vector{4.0F});
  scale_theirs(device.native_handle(), stream.native_handle(), values.device_pointer(), 1);
  return values.download() == std::vector{8.0F};
}

}  // namespace

int main() try {
  const auto device = twinwarp::Device::open();
  const auto scale = device.load(twinwarp::embedded::kernels()).kernel("scale");
  return first_program() && arrays(device) && streams(device, scale) && reductions(device) && borrowing(device) ? 0 : 1;
} catch (const twinwarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
