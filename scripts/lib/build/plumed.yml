# For the tests of the PLUMED client. The program loads it at run time.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - plumed=2.9.*=nompi*
