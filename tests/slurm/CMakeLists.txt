tessera_python_test(slurm_submit submit_test.py)
if(TARGET tessera)
  tessera_python_test(slurm_jobs jobs_test.py)
endif()
