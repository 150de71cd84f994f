#include "src/formats/text.hpp"

#include <zlib.h>

#include "tests/formats/support.hpp"

namespace tessera {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, NumbersMayHaveAPlusOrAFortranExponent) {
  EXPECT_EQ(parse_real(" +1.5 "), 1.5);
  EXPECT_EQ(parse_real("-2.5D+02"), -250);
  EXPECT_EQ(parse_real(".5d0"), 0.5);
  EXPECT_EQ(parse_integer("+12"), 12);
}

TEST(Text, AnythingButOneFiniteNumberIsRefused) {
  for (const char* text : {"", "+", "+-1", "1.5x", "1 2", "1,5", "nan", "inf", "1e999", "0x10", "****", "1d"}) {
    EXPECT_EQ(parse_real(text), std::nullopt) << text;
  }
  for (const char* text : {"", "1.0", "1e3", "2147483648"}) EXPECT_EQ(parse_integer(text), std::nullopt) << text;
}

TEST(Text, LinesEndInLfOrCrlfOrNothing) {
  const Source source{"in.txt", "a b\r\n\nlast"};
  LineCursor lines(source);
  EXPECT_THAT(words(lines.require("one")), ElementsAre("a", "b"));
  EXPECT_EQ(lines.current(), "a b");
  EXPECT_EQ(lines.require("two"), "");
  EXPECT_EQ(lines.require("three"), "last");
  EXPECT_EQ(refusal([&] { lines.real(lines.current(), "a mass"); }), "in.txt:3: expected a mass, found 'last'");
  EXPECT_EQ(refusal([&] { lines.require("the box"); }), "in.txt:3: the file ends before the box");
}

// Were such a file one line, a comment at its top would hide all of it.
TEST(Text, LinesMayEndInCrAloneOrInCrlfConvertedTwice) {
  const Source source{"in.txt", "; a comment\r\rb\r\r\nc\r"};
  std::vector<std::string_view> found;
  for (LineCursor lines(source); lines.next();) found.push_back(lines.current());
  EXPECT_THAT(found, ElementsAre("; a comment", "", "b", "c"));
}

TEST(Source, GzippedFilesAreUnpackedUpToTheLimit) {
  const test::ScratchFolder folder;
  const std::string text(3 << 20, 'x');
  const std::filesystem::path path = folder.path() / "packed";
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  EXPECT_TRUE(load_file(path).bytes == text);
  EXPECT_THAT(refusal([&] { load_file(path, 2 << 20); }), HasSubstr("limit of 2 MiB"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 9);
  EXPECT_THAT(refusal([&] { load_file(path); }), HasSubstr("cut off"));
}

TEST(Source, UnreadableFilesNameTheCause) {
  const test::ScratchFolder folder;
  EXPECT_THAT(refusal([&] { load_file(folder.path() / "absent"); }), HasSubstr("absent: cannot open: No such file"));
  EXPECT_THAT(refusal([&] { load_file(folder.path()); }), HasSubstr("Is a directory"));
  EXPECT_EQ(load_file(folder.write("marked", "\xEF\xBB\xBFtext")).bytes, "text");
}

}  // namespace
}  // namespace tessera
