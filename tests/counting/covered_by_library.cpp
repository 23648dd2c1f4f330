// covered_by_library SOURCE F.info: launches the source's `scale` on 100 values, with coverage.
#include <vector>

#include "twinwarp/twinwarp.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const twinwarp::Coverage coverage(argv[2]);
  const auto device = twinwarp::Device::open();
  const twinwarp::Bundle bundle = twinwarp::build({twinwarp::Source::from_file(argv[1])}, {.line_info = true});
  const auto values = device.upload(std::vector(100, 1.0F));
  device.load(bundle).kernel("scale").launch({.grid = 2, .block = 64}, values, 100);
  return values.download().back() == 2 ? 0 : 1;
}
