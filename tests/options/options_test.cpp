#include "src/engine/settings/groups.hpp"
#include "src/options/command_line.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Options parse(const std::vector<std::string>& words) { return parse_arguments(option_groups(), words).options; }

TEST(Options, UnitsGiveExactlyTheBareNumber) {
  EXPECT_EQ(parse({"--cutoff", "12A"}).number("cutoff"), 1.2);
  EXPECT_EQ(parse({"--cutoff=9 Å"}).number("cutoff"), 0.9);
  EXPECT_EQ(parse({"--dt", "2.5FS"}).number("dt"), 0.0025);
  EXPECT_EQ(parse({"--max-hours", "90min"}).number("max-hours"), 1.5);
  EXPECT_EQ(parse({"--box", "30A", "3", "31A"}).text("box"), "3 3 3.1 90 90 90");
  EXPECT_EQ(parse({"--steps", "5e9"}).integer("steps"), 5'000'000'000);
  EXPECT_EQ(parse({"--seed", "9223372036854775807"}).integer("seed"), INT64_MAX);
}

TEST(Options, MalformedValuesAreRefusedByName) {
  const std::vector<std::vector<std::string>> mistakes = {
      {"--dt", "nan"},
      {"--dt", "inf"},
      {"--dt", "0"},
      {"--dt", "0,002"},
      {"--dt", "2"},
      {"--steps", "-1"},
      {"--steps", "1.5"},
      {"--steps", "1e30"},
      {"--cutoff", "12"},
      {"--rigid-water", "2"},
      {"--backend", "metal"},
      {"--replicate", "2x2"},
      {"--replicate", "0x1x1"},
      {"--box", "3 3 0"},
      {"--box", "3 3 inf"},
      {"--box", "3 3 3 10 10 170"},
      {"--threads"},
  };
  for (const auto& words : mistakes) EXPECT_THAT(refusal([&] { parse(words); }), HasSubstr(words.front()));
}

TEST(Ini, ReadsFilesAsPeopleSaveThem) {
  const test::ScratchFolder folder;
  const auto file =
      folder.write("stage/job.ini",
                   "\xEF\xBB\xBF# title\r\n[Forces]\r\n\r\n; note\r\n\tLJ_Modifier=Force-Switch  # why\r\n"
                   "topology = \"../my #1.psf\" ; quoted\r\nparameters = a#2.prm\r\n"
                   "parameters = /b.str\r\ndefine = K=10\r\nRigid-Water = FALSE");
  const Options options = parse({"-c", file.string()});
  EXPECT_EQ(options.choice<LjModifier>("lj-modifier"), LjModifier::force_switch);
  EXPECT_EQ(options.text("topology"), folder.path() / "stage/../my #1.psf");
  EXPECT_THAT(options.texts("parameters"), ElementsAre((folder.path() / "stage/a#2.prm").string(), "/b.str"));
  EXPECT_EQ(options.text("define"), "K=10");
  EXPECT_FALSE(options.boolean("rigid-water"));
}

TEST(Ini, TheCommandLineWinsAndThenLaterFiles) {
  const test::ScratchFolder folder;
  const auto first = folder.write("a.ini", "steps = 1\nseed = 1\ndt = 1fs\ndefine = A\n");
  const auto second = folder.write("b.ini", "steps = 2\nseed = 2\n");
  const Options options = parse({"--steps", "3", "--define", "B", "C", "-c", first, "--config", second, "--define=D"});
  EXPECT_EQ(options.integer("steps"), 3);
  EXPECT_EQ(options.integer("seed"), 2);
  EXPECT_EQ(options.number("dt"), 0.001);
  EXPECT_THAT(options.texts("define"), ElementsAre("B", "C", "D"));
}

TEST(Options, NamesAndValuesOverrideAnIniFileAsTheCommandLineDoes) {
  const test::ScratchFolder folder;
  const auto file = folder.write("a.ini", "steps = 1\ndt = 1fs\ndefine = A\n");
  const Options options =
      make_options({{"steps", "3"}, {"config", file}, {"define", "B"}, {"define", "C"}, {"rigid_water", "no"}});
  EXPECT_EQ(options.integer("steps"), 3);
  EXPECT_EQ(options.number("dt"), 0.001);
  EXPECT_FALSE(options.boolean("rigid-water"));
  EXPECT_THAT(options.texts("define"), ElementsAre("B", "C"));
  EXPECT_THAT(options.files(), ElementsAre(file));
}

TEST(Ini, ErrorsNameTheLine) {
  const test::ScratchFolder folder;
  const auto error = [&](std::string_view text) {
    return refusal([&] { parse({"-c", folder.write("a.ini", text)}); });
  };
  EXPECT_THAT(error("\ntemprature = 300"), EndsWith("a.ini:2: unknown option 'temprature'; did you mean temperature?"));
  EXPECT_THAT(error("steps 5"), HasSubstr("a.ini:1: expected NAME = VALUE"));
  EXPECT_THAT(error("steps = # later"), HasSubstr("a.ini:1: steps: the value is missing"));
  EXPECT_THAT(error("steps = 5\nsteps = 6"), HasSubstr("a.ini:2: steps: it already has another value"));
}

}  // namespace
}  // namespace tessera
