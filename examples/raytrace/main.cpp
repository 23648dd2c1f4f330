// Renders a picture with a bundle's kernel, on the GPU or the simulator, and checks every pixel against the host's.
#include <stb/stb_image_write.h>
#include <twinwarp/twinwarp.h>

#include <array>
#include <chrono>
#include <iostream>
#include <vector>

#include "trace.h"

namespace {

constexpr int kWidth = 1280;
constexpr int kHeight = 720;

const std::array<Sphere, kSpheres> kScene = {{
    {{0.0F, 1.25F, 1.0F}, 1.25F, {0.95F, 0.95F, 0.97F}, 0.92F},
    {{-2.5F, 0.9F, 0.2F}, 0.9F, {0.75F, 0.03F, 0.04F}, 0.08F},
    {{2.4F, 0.9F, -0.1F}, 0.9F, {1.0F, 0.7F, 0.2F}, 0.7F},
    {{-1.1F, 0.42F, -2.2F}, 0.42F, {0.02F, 0.45F, 0.42F}, 0.1F},
    {{0.35F, 0.28F, -2.9F}, 0.28F, {0.95F, 0.3F, 0.03F}, 0.06F},
    {{1.35F, 0.45F, -2.0F}, 0.45F, {0.04F, 0.14F, 0.75F}, 0.1F},
    {{-5.6F, 1.3F, 5.5F}, 1.3F, {0.9F, 0.55F, 0.4F}, 0.8F},
    {{6.2F, 1.5F, 6.5F}, 1.5F, {0.3F, 0.08F, 0.55F}, 0.15F},
    {{-2.3F, 0.22F, -2.5F}, 0.22F, {0.9F, 0.9F, 0.85F}, 0.06F},
}};

std::vector<unsigned> render(const twinwarp::Device& device, const twinwarp::Bundle& bundle) {
  const auto scene = device.upload(kScene);
  const auto pixels = device.allocate<unsigned>(kWidth * kHeight);
  const auto kernel = device.load(bundle).kernel("render");
  kernel.launch({.grid = {kWidth / 32, kHeight / 8}, .block = {32, 8}}, pixels, kWidth, kHeight, scene);
  return pixels.download();
}

int count_differences(const std::vector<unsigned>& pixels) {
  int wrong = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) wrong += pixels[y * kWidth + x] != shade(kScene.data(), x, y, kWidth, kHeight);
  }
  return wrong;
}

int run(const char* bundle_path, const char* picture_path) {
  const auto bundle = twinwarp::Bundle::open(bundle_path);
  const auto device = twinwarp::Device::open();
  const auto start = std::chrono::steady_clock::now();
  const std::vector<unsigned> pixels = render(device, bundle);
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  std::cout << "Rendered " << kWidth << " x " << kHeight << " pixels on " << device.limits().name << " (backend "
            << to_string(device.backend()) << ") in " << elapsed.count() << " ms.\n";

  if (const int wrong = count_differences(pixels)) {
    std::cerr << wrong << " pixels differ from the host's reference.\n";
    return 1;
  }
  std::cout << "Every pixel equals the host's reference.\n";

  if (stbi_write_png(picture_path, kWidth, kHeight, 4, pixels.data(), kWidth * 4) == 0) {
    std::cerr << "Cannot write " << picture_path << ".\n";
    return 1;
  }
  std::cout << "The picture is " << picture_path << ".\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3) return run(argv[1], argv[2]);
  std::cerr << "usage: raytrace BUNDLE.twb PICTURE.png\n";
  return 2;
} catch (const std::exception& error) {
  std::cerr << "raytrace: " << error.what() << '\n';
  return 1;
}
