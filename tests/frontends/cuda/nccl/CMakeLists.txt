twinwarp_add_test(nccl_test FOLDERS .)
twinwarp_add_cuda_program(nccl_test nccl_results results.cu)
twinwarp_add_cuda_program(nccl_test nccl_failures failures.cu)
