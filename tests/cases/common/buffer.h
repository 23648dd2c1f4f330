// Device memory for the cases, which frees itself.
#pragma once

template <class T>
class Buffer {
 public:
  // Its elements are never set.
  explicit Buffer(int count) : count_(count) { cudaMalloc(&data_, bytes()); }

  // Its elements are first, first + step, and so on.
  Buffer(int count, int first, int step = 0) : Buffer(count) {
    T* host = new T[count];
    for (int i = 0; i < count; ++i) host[i] = T(first + i * step);
    cudaMemcpy(data_, host, bytes(), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    delete[] host;
  }

  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }
  size_t bytes() const { return count_ * sizeof(T); }

  // An exit status: 0 if, once the device is done, each element i is expected(i).
  template <class Expected>
  int differs_from(Expected expected) const {
    T* host = new T[count_];
    bool differs = cudaDeviceSynchronize() || cudaMemcpy(host, data_, bytes(), cudaMemcpyDeviceToHost);
    for (int i = 0; i < count_ && !differs; ++i) differs = host[i] != T(expected(i));
    delete[] host;
    return differs;
  }

 private:
  T* data_ = nullptr;
  int count_;
};

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamDefault) { cudaStreamCreateWithFlags(&stream_, flags); }
  Stream(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};
