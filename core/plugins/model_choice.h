// The model that `auto` stands for: the default, unless the process has code that only a later one can run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/backend_api/backend.h"

namespace twinwarp::internal::plugins {

// Only the image's name and the targets of its forms count. They are asked for when the choice is made.
void expect_image(const void* key, std::function<backend::Image()> describe);
void forget_image(const void* key);
// For all images of that name, also later ones.
void ignore_images(std::string name);

// Until a call has `settles`, the answer changes with the images. That call prints a line if it is not the default.
const backend::SimulatedModel& automatic_model(const std::vector<backend::SimulatedModel>& models, bool settles);

}  // namespace twinwarp::internal::plugins
