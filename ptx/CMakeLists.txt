add_library(twinwarp_ptx STATIC
  src/body.cpp
  src/expression.cpp
  src/initializer.cpp
  src/lexer.cpp
  src/module.cpp
  src/names.cpp
  src/operand.cpp
  src/parse.cpp
  src/variable.cpp)
target_include_directories(twinwarp_ptx PUBLIC include)
