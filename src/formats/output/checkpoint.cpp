#include "src/formats/output/checkpoint.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <vector>

#include "src/formats/output/file.hpp"
#include "src/formats/read_once.hpp"

namespace tessera {
namespace {

static_assert(std::endian::native == std::endian::little);

using Signature = std::array<char, 8>;
constexpr Signature signature = {'\x89', 'T', 'E', 'S', 'S', 'C', 'H', 'K'};
constexpr std::uint32_t newest_version = 2;

/// The CRC-32 of any bytes that end in the little-endian CRC-32 of those before.
constexpr std::uint32_t checksum_residue = 0x2144df1c;

std::uint32_t extend_checksum(std::uint32_t checksum, std::span<const std::byte> bytes) {
  if (bytes.empty()) return checksum;
  return static_cast<std::uint32_t>(crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void write_file(const std::filesystem::path& path, const Sections& sections, std::span<const std::byte> atoms) {
  std::string head(signature.begin(), signature.end());
  const auto put = [&](auto number) { head.append(reinterpret_cast<const char*>(&number), sizeof number); };
  put(newest_version);
  put(std::uint64_t{sections.content.size()});
  for (const auto& [name, content] : sections.content) {
    for (const std::string* text : {&name, &content}) {
      put(std::uint64_t{text->size()});
      head += *text;
    }
  }
  put(std::uint64_t{atoms.size()});

  OutputFile file(path);
  file.cut_back(0);
  file.append(head);
  file.append(atoms);
  file.append(bytes_of(extend_checksum(extend_checksum(0, std::as_bytes(std::span(head))), atoms)));
  file.sync();
}

std::filesystem::path write_draft(const std::filesystem::path& path, const Sections& sections,
                                  std::span<const std::byte> atoms) {
  std::filesystem::path draft = draft_of(path);
  try {
    write_file(draft, sections, atoms);
  } catch (const OutputError&) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
  return draft;
}

}  // namespace

const std::string& Sections::text(const std::string& name) const {
  const auto found = content.find(name);
  if (found == content.end()) throw InputError("the checkpoint has no section " + name);
  return found->second;
}

std::filesystem::path previous_checkpoint(const std::filesystem::path& path) { return path.string() + ".prev"; }

void write_checkpoint(const std::filesystem::path& path, const Sections& sections, std::span<const std::byte> atoms) {
  const std::filesystem::path draft = write_draft(path, sections, atoms);
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) rename_durably(path, previous_checkpoint(path));
  rename_durably(draft, path);
}

void replace_checkpoint(const std::filesystem::path& path, const Sections& sections, std::span<const std::byte> atoms) {
  rename_durably(write_draft(path, sections, atoms), path);
}

void set_checkpoint_flag(const std::filesystem::path& path, const std::string& name, bool present) {
  CheckpointReader old(path);
  Sections sections = old.sections();
  if (old.version() != newest_version || sections.has(name) == present) return;
  if (sections.content.erase(name) == 0) sections.content[name] = "";
  std::vector<std::byte> atoms(old.atom_bytes());
  old.read_atoms(0, atoms);
  replace_checkpoint(path, sections, atoms);
}

bool is_checkpoint(const std::filesystem::path& path) {
  if (input_file_type(path) != std::filesystem::file_type::regular) return false;  // a pipe reads once
  const std::string start = read_once("signature", path, [&] {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::string found(signature.size(), '\0');
    return file && gzfread(found.data(), found.size(), 1, file.get()) == 1 ? found : "";
  });
  return start == std::string_view(signature.data(), signature.size());
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path)
    : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  verify_checksum();
  struct {
    Signature signature;
    std::uint32_t version;
  } head{};
  read(std::as_writable_bytes(std::span(&head, 1)));
  if (head.signature != signature) fail("it does not start as a checkpoint");
  version_ = head.version;
  if (version_ < 1 || version_ > newest_version) {
    throw InputError(fmt::format("{}: the checkpoint has format version {}, and this program reads 1 to {}",
                                 path.string(), version_, newest_version));
  }
  for (std::int64_t left = read_count(); left > 0; --left) {
    const std::string name = read_text();
    sections_.content[name] = read_text();
  }
  atom_bytes_ = read_count();
  atoms_at_ = gztell(file_.get());
  if (atoms_at_ + atom_bytes_ + std::int64_t{sizeof(std::uint32_t)} != length_) fail("its length is wrong");
}

CheckpointReader::CheckpointReader(const CheckpointReader& whole, const std::string& prefix, std::int64_t offset,
                                   std::int64_t bytes)
    : path_(whole.path_),
      file_(whole.file_),
      version_(whole.version_),
      length_(whole.length_),
      atoms_at_(whole.atoms_at_ + offset),
      atom_bytes_(bytes) {
  if (offset < 0 || bytes < 0 || bytes > whole.atom_bytes_ - offset) fail("a part lies outside it");
  const auto& all = whole.sections_.content;
  for (auto next = all.lower_bound(prefix); next != all.end() && next->first.starts_with(prefix); ++next) {
    sections_.content[next->first.substr(prefix.size())] = next->second;
  }
}

void CheckpointReader::read_atoms(std::int64_t offset, std::span<std::byte> bytes) {
  if (gztell(file_.get()) != atoms_at_ + offset) gzseek(file_.get(), atoms_at_ + offset, SEEK_SET);
  if (gzfread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    throw std::runtime_error(path_.string() + ": the checkpoint became unreadable after it was verified");
  }
}

void CheckpointReader::verify_checksum() {
  std::vector<std::byte> block(std::size_t{1} << 20);
  std::uint32_t checksum = 0;
  while (const std::size_t count = gzfread(block.data(), 1, block.size(), file_.get())) {
    checksum = extend_checksum(checksum, std::span(block).first(count));
    length_ += static_cast<std::int64_t>(count);
  }
  if (checksum != checksum_residue) fail("its checksum is wrong");
  gzrewind(file_.get());
}

void CheckpointReader::read(std::span<std::byte> bytes) {
  if (gzfread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail("it ends early");
}

std::int64_t CheckpointReader::read_count() {
  std::int64_t count = 0;
  read(std::as_writable_bytes(std::span(&count, 1)));
  if (count < 0 || count > length_) fail("a count exceeds its length");
  return count;
}

std::string CheckpointReader::read_text() {
  std::string text(read_count(), '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

void CheckpointReader::fail(const char* cause) const {
  throw DamagedCheckpoint(fmt::format("{}: the checkpoint is damaged: {}", path_.string(), cause));
}

}  // namespace tessera
