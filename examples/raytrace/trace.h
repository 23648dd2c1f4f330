// Polished spheres on a chequered floor at sunset. The kernel and the host's reference both compile this.
#pragma once

#include "real.h"

constexpr int kSpheres = 9;
constexpr int kBounces = 4;
constexpr int kSamplesPerSide = 2;

struct Sphere {
  Vector centre;
  Real radius;
  Vector colour;
  Real mirror;  // The share of light that it reflects when seen head on.
};

struct Ray {
  Vector origin, direction;
};

struct Hit {
  Real distance;
  Vector normal, colour;
  Real mirror;
};

constexpr float kHorizon = 400.0F;

SHARED_CODE Vector sun() { return unit({-0.75F, 0.42F, -0.3F}); }

SHARED_CODE Vector sky(Vector direction) {
  const Real height = root(saturated(direction.y * 2.2F));
  Real glare = saturated(dot(direction, sun()));
  for (int i = 0; i < 7; ++i) glare = glare * glare;
  return mix({1.0F, 0.52F, 0.26F}, {0.05F, 0.16F, 0.46F}, height) + Vector{9.0F, 7.0F, 4.5F} * glare;
}

SHARED_CODE Hit hit_floor(Ray ray) {
  Hit hit{kHorizon, {0.0F, 1.0F, 0.0F}, {0.04F, 0.05F, 0.08F}, 0.12F};
  if (!(ray.direction.y * kHorizon + ray.origin.y < 0.0F)) return hit;
  hit.distance = (0.0F - ray.origin.y) / ray.direction.y;
  const Vector tile = ray.origin + ray.direction * hit.distance + Vector{1024.5F, 0.0F, 1024.0F};
  if ((static_cast<int>(tile.x.value) + static_cast<int>(tile.z.value)) % 2 == 0) hit.colour = {0.75F, 0.72F, 0.68F};
  return hit;
}

// kHorizon if the ray misses.
SHARED_CODE Real distance_to(const Sphere& sphere, Ray ray) {
  const Vector offset = sphere.centre - ray.origin;
  const Real along = dot(offset, ray.direction);
  const Real inside = sphere.radius * sphere.radius - (dot(offset, offset) - along * along);
  return 0.0F < along && 0.0F < inside ? along - root(inside) : kHorizon;
}

SHARED_CODE Hit nearest_hit(const Sphere* spheres, Ray ray) {
  Hit hit = hit_floor(ray);
  for (int i = 0; i < kSpheres; ++i) {
    const Real distance = distance_to(spheres[i], ray);
    if (!(distance < hit.distance)) continue;
    const Vector normal = unit(ray.origin + ray.direction * distance - spheres[i].centre);
    hit = {distance, normal, spheres[i].colour, spheres[i].mirror};
  }
  return hit;
}

// Each sphere casts a soft shadow, and hides some of the sky.
SHARED_CODE Vector light_at(const Sphere* spheres, Vector point, Vector normal) {
  Real direct = saturated(dot(normal, sun()));
  Real open = 1.0F;
  for (int i = 0; i < kSpheres; ++i) {
    const Vector offset = spheres[i].centre - point;
    const Real radius = spheres[i].radius;
    const Real square = dot(offset, offset);
    const Real along = dot(offset, sun());
    open = open * (1.0F - saturated(dot(normal, offset) * radius * radius / (square * root(square))));
    if (!(0.001F < along)) continue;
    const Vector across = offset - sun() * along;
    direct = direct * saturated(0.5F + 5.0F * (root(dot(across, across)) - radius) / along);
  }
  return Vector{1.5F, 1.15F, 0.8F} * direct + Vector{0.16F, 0.2F, 0.34F} * open;
}

SHARED_CODE Vector trace(const Sphere* spheres, Ray ray) {
  Vector seen{0.0F, 0.0F, 0.0F};
  Vector weight{1.0F, 1.0F, 1.0F};
  for (int bounce = 0; bounce < kBounces; ++bounce) {
    const Hit hit = nearest_hit(spheres, ray);
    if (!(hit.distance < kHorizon)) return seen + weight * sky(ray.direction);
    const Vector point = ray.origin + ray.direction * hit.distance + hit.normal * 0.001F;
    const Real facing = dot(ray.direction, hit.normal);
    const Real grazing = saturated(1.0F + facing);
    const Real fresnel = grazing * grazing * grazing * grazing * grazing;
    const Real mirror = hit.mirror + (1.0F - hit.mirror) * fresnel;
    seen = seen + weight * hit.colour * light_at(spheres, point, hit.normal) * (1.0F - mirror);
    // A metal tints what it reflects.
    weight = weight * mix({1.0F, 1.0F, 1.0F}, hit.colour, hit.mirror) * mirror;
    ray = {point, ray.direction - hit.normal * (facing + facing)};
  }
  return seen;
}

SHARED_CODE unsigned to_byte(Real light) { return static_cast<unsigned>((root(saturated(light)) * 255.0F).value); }

// As RGBA, with red in the lowest byte.
SHARED_CODE unsigned shade(const Sphere* spheres, int x, int y, int width, int height) {
  const Real step = 0.62F / Real(static_cast<float>(height * kSamplesPerSide));
  Vector sum{0.0F, 0.0F, 0.0F};
  for (int sample = 0; sample < kSamplesPerSide * kSamplesPerSide; ++sample) {
    const int right = (x - width / 2) * kSamplesPerSide + sample % kSamplesPerSide;
    const int up = (height / 3 - y) * kSamplesPerSide - sample / kSamplesPerSide;
    const Vector direction = unit({static_cast<float>(right) * step, static_cast<float>(up) * step, 1.0F});
    sum = sum + trace(spheres, {{0.0F, 1.7F, -7.5F}, direction});
  }
  sum = sum * (1.0F / (kSamplesPerSide * kSamplesPerSide));
  return to_byte(sum.x) | to_byte(sum.y) << 8 | to_byte(sum.z) << 16 | 0xff000000U;
}
