"""PyTorch's names. It is the program's dependency and not ours, so they have no types."""

import sys
from typing import Any

torch: Any = sys.modules["torch"]
Tensor = Any
