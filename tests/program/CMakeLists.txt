# Set TESSERA_BACKEND=cuda to run these on a GPU.
foreach(suite IN ITEMS commands ensembles failures hippo inputs installed kills minimize mistakes outputs
                       protocols reproducibility restarts restraints)
  tessera_python_test(program_${suite} ${suite}_test.py)
endforeach()
foreach(suite IN ITEMS extremes randomness released restraint_scaling)
  tessera_python_test(program_${suite} ${suite}_test.py)
endforeach()
foreach(suite IN ITEMS example plumed pull server)
  tessera_python_test(clients_${suite} clients_${suite}_test.py)
endforeach()
