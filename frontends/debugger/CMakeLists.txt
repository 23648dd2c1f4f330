# The extension that `twinwarp debug` loads into gdb.
twinwarp_ship_python(twinwarp_gdb gdb)
