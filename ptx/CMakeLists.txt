add_library(twinwarp_ptx STATIC
  src/behaviour.cpp
  src/body.cpp
  src/edit.cpp
  src/expression.cpp
  src/facts.cpp
  src/initializer.cpp
  src/lazy_module.cpp
  src/lexer.cpp
  src/link.cpp
  src/module.cpp
  src/names.cpp
  src/operand.cpp
  src/outline.cpp
  src/parse.cpp
  src/reach.cpp
  src/variable.cpp)
target_include_directories(twinwarp_ptx PUBLIC include)
