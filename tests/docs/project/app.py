import numpy as np
from numba import cuda


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


def test_double():
    values = cuda.to_device(np.arange(3))
    double[1, 3](values)
    assert list(values.copy_to_host()) == [0, 2, 4]


if __name__ == "__main__":
    test_double()
