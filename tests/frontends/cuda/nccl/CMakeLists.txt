# NCCL among several devices and processes.
