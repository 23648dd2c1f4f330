"""Built-in work that nothing here can do."""

from .. import driver


def refuse(operator: str, why: str) -> NotImplementedError:
    return driver.refuse(
        f"PyTorch's operator aten::{operator} has no PTX, and {why}",
        "Use a build of PyTorch that has PTX, such as conda-forge's, or a GPU.",
    )
