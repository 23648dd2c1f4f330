twinwarp_add_test(limits_test LIBRARIES twinwarp_npy zstd)
twinwarp_add_bundle(limits_test reliability.twb SOURCES kernels.cu OPTIONS --lineinfo)
