tessera_python_test(scaling scaling_test.py)
tessera_python_test(projection projection_test.py)
