// An archive member that nothing needs. Linking it would define `apply` twice.
extern "C" __global__ void apply(int*) {}
