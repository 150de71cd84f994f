if(TARGET tessera)
  tessera_python_test(tutorial tutorial_test.py)
endif()
