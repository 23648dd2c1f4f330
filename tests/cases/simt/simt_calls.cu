// Real calls: recursion, function pointers and virtual functions, with lanes at different depths and targets.
#include "../common/forms.h"

#define THREADS(label) Form(Exact, label).launch(2, 96)
#define CALLED static __device__ __noinline__

CALLED u32 tree(u32 x, int depth) {
  if (depth <= 0) return x;
  const u32 left = tree(stir(x, 1), depth - 1);
  return stir(left, tree(left ^ x, depth - 1 - (left >> 9 & 1)));
}
CASE(THREADS("recursion/tree").in(I32, 2).out(I32)) { out[0] = tree(in[0], in[1] % 7); }

CALLED u32 odd_step(u32 x, int depth);
CALLED u32 even_step(u32 x, int depth) { return depth ? stir(odd_step(x + depth, depth - 1), x) : x; }
CALLED u32 odd_step(u32 x, int depth) {
  if (!depth) return ~x;
  return x ^ (x & 4 ? even_step(x * 3, depth - 1) : odd_step(x >> 1, depth - 1) * 5);
}
CASE(THREADS("recursion/mutual").in(I32, 2).out(I32)) { out[0] = even_step(in[0], in[1] % 9); }

// The deepest call changes an array in each frame above it.
struct Frame {
  Frame* caller;
  u32 words[3];
};
CALLED u32 descend(Frame* caller, u32 x, int depth) {
  Frame frame = {caller, {x, x >> 3, ~x}};
  if (depth) x = descend(&frame, stir(x, depth), depth - 1);
  else for (Frame* f = caller; f; f = f->caller) f->words[x % 3] += x, x = stir(x, f->words[1]);
  return stir(stir(frame.words[0], frame.words[1]), frame.words[2] + x);
}
CASE(THREADS("recursion/frames").in(I32, 2).out(I32)) { out[0] = descend(nullptr, in[0], in[1] % 6); }

// The whole block recurses together, with a barrier on the way down and another on the way up.
CALLED u32 fold(u32* slots, u32 n) {
  if (n == 1) return slots[0];
  if (threadIdx.x < n / 2) slots[threadIdx.x] = stir(slots[threadIdx.x], slots[n - 1 - threadIdx.x]);
  __syncthreads();
  const u32 inner = fold(slots, (n + 1) / 2);
  return stir(inner, __syncthreads_count(inner >> threadIdx.x % n % 32 & 1));
}
CASE(THREADS("recursion/barriers").in(I32).out(I32)) {
  __shared__ u32 slots[96];
  slots[threadIdx.x] = in[0];
  __syncthreads();
  out[0] = fold(slots, blockDim.x);
}

using Step = u32 (*)(u32, int);
CALLED u32 rotate(u32 x, int n) { return __funnelshift_l(x, x, n + 1); }
__device__ Step steps[] = {tree, rotate, even_step, nullptr};
__constant__ Step constant_steps[] = {odd_step, rotate};
CASE(THREADS("indirect/tables").in(I32).out(I32, 2)) {
  u32 x = in[0];
  for (int i = 0; i < 8; i++) {
    if (const Step step = steps[x >> 4 & 3]) x = step(x, i % 4), out[1] += step == rotate;
    x = constant_steps[(blockIdx.x + i) % 2](stir(x, i), 2);
  }
  out[0] = x;
}

struct Shape {
  __device__ virtual u64 measure(u32 scale) const { return scale; }
};
struct Named {
  __device__ virtual u32 name() const = 0;
};
struct Square : Shape {
  u32 side;
  __device__ explicit Square(u32 side) : side(side) {}
  __device__ u64 measure(u32 scale) const override { return u64(side) * side + scale; }
};
struct Pair : Named, Shape {
  const Shape *first, *second;
  __device__ Pair(const Shape* first, const Shape* second) : first(first), second(second) {}
  __device__ u32 name() const override { return 40 + (first == second); }
  __device__ u64 measure(u32 scale) const override { return first->measure(scale + name()) - second->measure(3); }
};
CASE(THREADS("indirect/virtual").in(I32, 3).out(I64)) {
  const Shape plain;
  const Square square(in[0]);
  const Shape* shapes[4] = {&plain, &square};
  const Pair inner(shapes[in[1] % 2], &square);
  shapes[2] = &inner;
  const Pair outer(shapes[in[1] / 2 % 3], shapes[in[1] / 8 % 3]);
  shapes[3] = &outer;
  out[0] = shapes[in[2] % 4]->measure(in[2]);
}

// Each side of a branch reaches the same collective through its own call.
CALLED u32 sum_of(u32 mask, u32 x) { return __reduce_add_sync(mask, x); }
CASE(THREADS("call/collective").in(I32).in(FLAG).out(I32)) {
  const u32 mask = __ballot_sync(kAllLanes, in[1]);
  out[0] = in[1] ? sum_of(mask, in[0]) : ~sum_of(~mask, sum_of(~mask, lane()) ^ u32(in[0]));
}

CALLED u32 leave_if(u32 x, u64* out) {
  out[0] = x;
  if (x % 4 == 1) asm volatile("exit;" ::: "memory");
  return stir(x, 9);
}
CASE(THREADS("call/exit").in(I32).out(I32, 2)) { out[1] = leave_if(leave_if(in[0], out) >> 8, out); }
