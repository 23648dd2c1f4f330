__device__ int square(int value) {
  const int product = value * value;  // @square
  return product;
}
