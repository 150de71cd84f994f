# Unless the user names some, build machine code for the common GPUs that this nvcc knows, and PTX for later ones.

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  set(architectures)
  # V100; T4 and RTX 20; A100; A40 and RTX 30, whose code L40 and RTX 40 run too; H100; B200; RTX 50.
  foreach(number IN ITEMS 70 75 80 86 90 100 120)
    if(known MATCHES "sm_${number}\n")
      list(APPEND architectures ${number}-real)
      set(newest ${number})
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} ${newest}-virtual CACHE STRING "GPU architectures")
endif()
