tessera_python_test(layers layers_test.py)
