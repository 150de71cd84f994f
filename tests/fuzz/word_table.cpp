// Seeds: ../examples/alanine/windows.txt
#include "src/formats/word_table.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { read_word_table(source, 1000); }
