// The whole library.
//
//   const auto device = twinwarp::Device::open();
//   const auto scale = device.load(twinwarp::Bundle::open("kernels.twb")).kernel("scale");
//   const auto values = device.upload(std::vector{1.0F, 2.0F, 3.0F});
//   scale.launch({.grid = 1, .block = 3}, values, 2.5F);
//   const std::vector<float> result = values.download();
#pragma once

#include "twinwarp/array.h"
#include "twinwarp/build.h"
#include "twinwarp/bundle.h"
#include "twinwarp/capture.h"
#include "twinwarp/coverage.h"
#include "twinwarp/cxx_runtime.h"
#include "twinwarp/device.h"
#include "twinwarp/dispatcher.h"
#include "twinwarp/error.h"
#include "twinwarp/finding.h"
#include "twinwarp/memory.h"
#include "twinwarp/module.h"
#include "twinwarp/parameter.h"
#include "twinwarp/reduction.h"
#include "twinwarp/stream.h"
#include "twinwarp/types.h"
