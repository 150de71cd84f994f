if(TARGET tessera)
  tessera_python_test(cases cases_test.py)
  tessera_python_test(octahedron octahedron_test.py)
endif()
