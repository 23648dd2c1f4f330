# What `twinwarp run` does for Python's CUDA clients on the simulator. cuda/hooks/python loads it.
twinwarp_ship_python(twinwarp_clients .)
