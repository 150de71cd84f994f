if(TARGET tessera)
  tessera_python_test(cases cases_test.py)
endif()
