find_package(rapidcheck REQUIRED)

twinwarp_add_test(ptx_test SOURCES grammar_test.cpp bad_input_test.cpp link_test.cpp LIBRARIES twinwarp_ptx rapidcheck)
