# The client tests of tests/program find it at ../lib from the program, as a bundle has it too.
add_library(probe MODULE probe.cpp)
set_target_properties(probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_options(probe PRIVATE -O1)
target_link_libraries(probe PRIVATE tessera::client $<$<BOOL:${TESSERA_CUDA}>:CUDA::cudart_static>)
