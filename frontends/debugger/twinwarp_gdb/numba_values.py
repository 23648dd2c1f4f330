"""Prints a Numba variable that has several types as its present value."""

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]


class Variant:
    def __init__(self, member: gdb.Value) -> None:
        self.member = member

    def to_string(self) -> gdb.Value:
        return self.member


def _printer_for(value: gdb.Value) -> Variant | None:
    if value.type.tag != "variant_wrapper_struct":
        return None
    # gdb has resolved the type to the discriminator and the member that it selects.
    members = [field for field in value.type.fields() if not field.artificial]
    return Variant(value[members[0]]) if len(members) == 1 else None


def install() -> None:
    gdb.pretty_printers.append(_printer_for)
