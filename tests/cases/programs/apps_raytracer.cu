// A ray tracer: objects made with new on the device, virtual functions, recursion and a raised stack limit.
#include "../common/case.h"

#define BOTH __host__ __device__

constexpr int kWidth = 56, kHeight = 40, kShapes = 6, kBounces = 4;

struct Vec {
  float x, y, z;
  BOTH Vec operator+(Vec v) const { return {x + v.x, y + v.y, z + v.z}; }
  BOTH Vec operator-(Vec v) const { return {x - v.x, y - v.y, z - v.z}; }
  BOTH Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  BOTH float dot(Vec v) const { return x * v.x + y * v.y + z * v.z; }
  BOTH Vec unit() const { return *this * (1 / sqrtf(dot(*this))); }
};

struct Shape {
  BOTH explicit Shape(float mirror) : mirror(mirror) {}
  BOTH virtual ~Shape() {}
  BOTH virtual float distance(Vec origin, Vec direction) const = 0;  // negative for a miss
  BOTH virtual Vec normal(Vec point) const = 0;
  BOTH virtual Vec colour(Vec) const { return {0.8f, 0.7f, 0.3f}; }
  float mirror;
};

struct Ball : Shape {
  BOTH Ball(Vec centre, float radius, float mirror) : Shape(mirror), centre(centre), radius(radius) {}
  BOTH float distance(Vec origin, Vec direction) const override {
    const Vec offset = origin - centre;
    const float b = offset.dot(direction), discriminant = b * b - offset.dot(offset) + radius * radius;
    return discriminant < 0 ? -1 : -b - sqrtf(discriminant);
  }
  BOTH Vec normal(Vec point) const override { return (point - centre).unit(); }
  Vec centre;
  float radius;
};

struct StripedBall : Ball {
  BOTH StripedBall(Vec centre, float radius) : Ball(centre, radius, 0) {}
  BOTH Vec colour(Vec point) const override { return {0.5f + 0.5f * sinf(9 * point.y), 0.4f, 0.9f}; }
};

struct Floor : Shape {
  BOTH Floor() : Shape(0.3f) {}
  BOTH float distance(Vec origin, Vec direction) const override {
    return direction.y < -0.05f ? -origin.y / direction.y : -1;
  }
  BOTH Vec normal(Vec) const override { return {0, 1, 0}; }
  BOTH Vec colour(Vec point) const override { return Vec{1, 1, 1} * (0.6f + 0.3f * cosf(point.x) * cosf(point.z)); }
};

BOTH Shape* makeShape(int i) {
  const Vec centre{1.7f * i - 5.1f, 0.8f + 0.1f * i, 5.f + i % 2 * 1.5f};
  if (i == 0) return new Floor;
  if (i % 3 == 0) return new StripedBall(centre, 0.75f);
  return new Ball(centre, 0.8f, 0.15f * i);
}

BOTH const Shape* nearest(Shape* const* shapes, Vec origin, Vec direction, float& best) {
  const Shape* found = nullptr;
  best = INFINITY;
  for (int i = 0; i < kShapes; ++i)
    if (const float t = shapes[i]->distance(origin, direction); t > 0 && t < best) best = t, found = shapes[i];
  return found;
}

BOTH Vec trace(Shape* const* shapes, Vec origin, Vec direction, int bounces) {
  float t;
  const Shape* shape = nearest(shapes, origin, direction, t);
  if (!shape) return Vec{0.4f, 0.6f, 0.9f} * (0.7f + 0.3f * direction.y);
  const Vec hit = origin + direction * t, normal = shape->normal(hit), point = hit + normal * 1e-3f,
            sun = Vec{-1, 2, -1}.unit();
  const Vec reflected = direction - normal * (2 * direction.dot(normal));
  Vec colour = shape->colour(point) * 0.15f;
  if (!nearest(shapes, point, sun, t))
    colour =
        colour + shape->colour(point) * fmaxf(0, normal.dot(sun)) + Vec{1, 1, 1} * powf(fmaxf(0, reflected.dot(sun)), 12);
  if (bounces == 0 || shape->mirror == 0) return colour;
  return colour * (1 - shape->mirror) + trace(shapes, point, reflected, bounces - 1) * shape->mirror;
}

BOTH Vec pixel(Shape* const* shapes, int x, int y) {
  return trace(shapes, {0, 1.5f, 0}, Vec{(x - 27.3f) / 40, (16.4f - y) / 40, 1}.unit(), kBounces);
}

__global__ void create(Shape** shapes) { shapes[threadIdx.x] = makeShape(threadIdx.x); }
__global__ void destroy(Shape** shapes) { delete shapes[threadIdx.x]; }

__global__ void render(Shape* const* shapes, Vec* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * kWidth + x] = pixel(shapes, x, y);
}

int main() {
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  DeviceArray<Shape*> shapes(kShapes);
  DeviceArray<Vec> image(kWidth * kHeight);
  create<<<1, kShapes>>>(shapes);
  render<<<dim3(kWidth / 8, kHeight / 8), dim3(8, 8)>>>(shapes, image);
  destroy<<<1, kShapes>>>(shapes);
  finishKernels();

  Shape* hostShapes[kShapes];
  for (int i = 0; i < kShapes; ++i) hostShapes[i] = makeShape(i);
  const auto got = image.host();
  int unlike = 0;
  double red = 0, green = 0, blue = 0;
  for (int i = 0; i < kWidth * kHeight; ++i) {
    const Vec error = got[i] - pixel(hostShapes, i % kWidth, i / kWidth);
    unlike += !(error.dot(error) < 1e-4f);
    red += got[i].x, green += got[i].y, blue += got[i].z;
  }
  for (Shape* shape : hostShapes) delete shape;
  verify("image.near_host", unlike <= 2);  // rounding may move a ray across an outline
  printClose("red", red);
  printClose("green", green);
  printClose("blue", blue);
  printBits("image", got);
  return exitStatus();
}
