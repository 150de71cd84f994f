tessera_python_test(scaling scaling_test.py)
