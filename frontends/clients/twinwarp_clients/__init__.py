"""What `twinwarp run` does for each Python client of CUDA on the simulator. `bootstrap` says when each module runs."""
