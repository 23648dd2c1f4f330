"""CPU tensors over the simulated memory of CUDA tensors."""

from __future__ import annotations

from typing import Any

from .. import driver
from .names import Tensor, torch

_CPU = torch.device("cpu")


class Place:
    """Where a CUDA tensor lies. Like a graph's kernel, it does not keep the tensor alive."""

    def __init__(self, tensor: Tensor) -> None:
        self.dtype = tensor.dtype
        self.shape: tuple[int, ...] = tensor.shape
        self.strides: tuple[int, ...] = tensor.stride()
        self.offset: int = tensor.storage_offset()
        self.start: int = tensor.data_ptr()
        self.item_bytes: int = tensor.element_size()
        self.storage_bytes: int = tensor.untyped_storage().nbytes()
        self.is_conj, self.is_neg = tensor.is_conj(), tensor.is_neg()
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))
        self.bytes = 0 if 0 in self.shape else (last + 1) * self.item_bytes

    def operand(self, name: str, use: driver.Use) -> driver.Operand:
        return driver.Operand(name.encode(), self.start, self.bytes, None, 0, 0, 0, use)


class Views:
    """One operator's. Tensors that share a storage on the device share one here."""

    def __init__(self, hosts: dict[Place, int]) -> None:
        self._hosts = hosts
        self._storages: dict[int, Any] = {}
        self._made: dict[Place, Tensor] = {}

    def __getitem__(self, place: Place) -> Tensor:
        if place not in self._made:
            self._made[place] = self._make(place)
        return self._made[place]

    def restore_layout(self, place: Place) -> None:
        """A CPU kernel may give an output other strides or memory than the CUDA kernel did."""
        view = self._made.get(place)
        if view is None or place.bytes == 0:
            return
        if view.stride() != place.strides or view.shape != place.shape or view.data_ptr() != self._hosts[place]:
            self._make(place).copy_(view.clone().view(place.shape))

    def _make(self, place: Place) -> Tensor:
        if place.bytes == 0:
            return torch.empty_strided(place.shape, place.strides, dtype=place.dtype)
        base = self._hosts[place] - place.offset * place.item_bytes
        if base not in self._storages:
            self._storages[base] = torch._C._construct_storage_from_data_pointer(base, _CPU, place.storage_bytes)
        view = torch.empty(0, dtype=place.dtype).set_(self._storages[base], place.offset, place.shape, place.strides)
        if place.is_conj:
            torch._C._set_conj(view, True)
        if place.is_neg:
            torch._C._set_neg(view, True)
        return view
