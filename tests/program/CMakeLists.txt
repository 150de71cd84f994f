# Set TESSERA_BACKEND=cuda to run these on a GPU.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "_test\\.py$" "" suite ${script})
  if(NOT suite MATCHES "^clients_")
    set(suite program_${suite})
  endif()
  tessera_python_test(${suite} ${script})
endforeach()
