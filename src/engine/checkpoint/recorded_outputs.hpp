// What a checkpoint records about the files PREFIX.EXTENSION of its run: how long each was, and a checksum. A run that
// resumes checks the files against this record, and cuts off what was written after the checkpoint.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "src/engine/runtime/content_mark.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

void record_output(Sections& checkpoint, const std::string& extension, const ContentMark& mark);
/// For a file whose checksum is recorded elsewhere.
void record_size(Sections& checkpoint, const std::string& extension, std::int64_t size);
std::vector<std::string> recorded_extensions(const Sections& checkpoint);
/// Zero if the file is not recorded.
std::int64_t recorded_size(const Sections& checkpoint, const std::string& extension);
/// Throws InputError unless the file starts with the bytes that were recorded. `source` is the checkpoint's file.
void require_as_recorded(const std::filesystem::path& path, const Sections& checkpoint, const std::string& extension,
                         const std::filesystem::path& source);
/// For a new run, whose checkpoint will be `checkpoint`. Throws InputError if the file exists.
void refuse_unrecorded(const std::filesystem::path& path, const std::filesystem::path& checkpoint);

/// For an output that the user names. Throws InputError if the file is a checkpoint, or if a checkpoint beside it
/// needs the file in order to resume.
void refuse_file_of_a_run(const std::filesystem::path& path);

}  // namespace tessera
