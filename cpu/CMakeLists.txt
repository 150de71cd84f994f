tessera_layer(cpu USES tessera_domain OpenMP::OpenMP_CXX ${FFTW_LIBRARY})
