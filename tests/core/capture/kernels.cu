struct Node {
  const Node* next;
  const int* value;
};

struct Walk {
  int padding;
  const Node* first;
  int* total;
};

__device__ int bias[2] = {100, 200};
__device__ int calls;

__global__ void scale(const float* x, float* y, float factor) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * factor;
}

__global__ void walk(Walk list) {
  for (const Node* node = list.first; node != nullptr; node = node->next) *list.total += *node->value;
  ++calls;
}

struct Outputs {
  float* halves;
  int* indices;
};

__global__ void halve(Outputs to) {
  to.halves[threadIdx.x] = threadIdx.x * 0.5F;
  to.indices[threadIdx.x] = threadIdx.x;
}

struct Hit {
  float distance;
  int id;
};

__global__ void hit(Hit* hits, unsigned index, int id) {
  hits[0].distance += 1.5F;
  hits[index].id = id;
}

namespace outer::inner {
template <class T>
__global__ void increment(T* value) {
  ++*value;
}
template __global__ void increment(unsigned*);
}  // namespace outer::inner

__global__ void poke(unsigned* words, unsigned index) { ++words[index]; }

__global__ void add_floats(float* total) { atomicAdd(total, 0.1F * threadIdx.x); }
__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void take_tickets(int* next, int* tickets) { tickets[threadIdx.x] = atomicAdd(next, 1); }
__global__ void read_clock(long long* to) { *to = clock64(); }

__global__ void put_on_heap(int** to) {
  *to = static_cast<int*>(malloc(sizeof(int)));
  **to = 5;
}

__global__ void take_from_heap(int** from, int* to) { *to = **from; }
