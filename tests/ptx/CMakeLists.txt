twinwarp_add_test(ptx_test LIBRARIES twinwarp_ptx rapidcheck)

add_subdirectory(ptxas)
