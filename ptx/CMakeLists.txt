twinwarp_component(syntax)
twinwarp_component(parser USES syntax)
twinwarp_component(analysis USES syntax)
twinwarp_component(debug USES parser)
twinwarp_component(edit USES debug analysis)
twinwarp_component(ptxas USES parser analysis)

add_library(twinwarp_ptx STATIC)
twinwarp_link_components(twinwarp_ptx .)
