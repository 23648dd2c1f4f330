#include "core/plugins/model_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>

#include "core/backend_api/forms.h"

namespace twinwarp::internal::plugins {
namespace {

using backend::Form;
using backend::Image;
using backend::SimulatedModel;

struct Expectations {
  std::mutex mutex;
  std::multimap<const void*, std::function<Image()>> images;
  std::set<std::string> ignored_names;
  std::optional<std::size_t> settled;  // An index of the models.
};

// Never destroyed: a program's static destructors still unregister their fatbins.
Expectations& expectations() {
  static auto& one = *new Expectations;
  return one;
}

// Whether there is PTX for the code that such a GPU would run.
bool can_simulate(const SimulatedModel& model, const Image& image) {
  const Form* ptx = best_form(image, Form::Kind::kPtx, model.limits.compute_capability);
  const Form* cubin = best_form(image, Form::Kind::kCubin, model.limits.compute_capability);
  return ptx != nullptr && (cubin == nullptr || cubin->architecture <= ptx->architecture);
}

bool needs_later_model(const SimulatedModel& model, const Image& image) {
  return !can_simulate(model, image) && std::ranges::any_of(image.forms, [&](const Form& form) {
    return form.kind == Form::Kind::kPtx && form.architecture > model.limits.compute_capability;
  });
}

// The oldest of the models that run the most of this code.
std::size_t best_model(const std::vector<SimulatedModel>& models, const std::vector<Image>& images) {
  const SimulatedModel& usual = models.front();
  const auto rank = [&](const SimulatedModel& model) {
    const auto runs = [&](const Image& image) {
      return (can_simulate(usual, image) || needs_later_model(usual, image)) && can_simulate(model, image);
    };
    const int capability = model.limits.compute_capability;
    return std::tuple(capability >= usual.limits.compute_capability, std::ranges::count_if(images, runs), -capability);
  };
  return std::ranges::max_element(models, {}, rank) - models.begin();
}

void announce(const SimulatedModel& usual, const SimulatedModel& chosen, const std::vector<Image>& images) {
  for (const Image& image : images) {
    if (!needs_later_model(usual, image) || !can_simulate(chosen, image)) continue;
    const std::string line = fmt::format(
        "twinwarp: the simulated model is {}, since '{}' has PTX for compute_{} and none for an {}\n", chosen.id,
        image.name, best_form(image, Form::Kind::kPtx, chosen.limits.compute_capability)->architecture, usual.id);
    std::fputs(line.c_str(), stderr);
    return;
  }
}

}  // namespace

void expect_image(const void* key, std::function<Image()> describe) {
  Expectations& all = expectations();
  const std::lock_guard lock(all.mutex);
  if (!all.settled) all.images.emplace(key, std::move(describe));
}

void forget_image(const void* key) {
  const std::lock_guard lock(expectations().mutex);
  expectations().images.erase(key);
}

void ignore_images(std::string name) {
  const std::lock_guard lock(expectations().mutex);
  expectations().ignored_names.insert(std::move(name));
}

const SimulatedModel& automatic_model(const std::vector<SimulatedModel>& models, bool settles) {
  Expectations& all = expectations();
  const std::lock_guard lock(all.mutex);
  if (all.settled) return models.at(*all.settled);
  std::vector<Image> images;
  images.reserve(all.images.size());
  for (const auto& [key, describe] : all.images) images.push_back(describe());
  std::erase_if(images, [&](const Image& image) { return all.ignored_names.contains(image.name); });
  const std::size_t best = best_model(models, images);
  if (settles) {
    all.settled = best;
    all.images.clear();
    announce(models.front(), models.at(best), images);
  }
  return models.at(best);
}

}  // namespace twinwarp::internal::plugins
