#include "src/settings_files/namd/script.hpp"

#include <fmt/ranges.h>
#include <tcl.h>

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>

#include "src/settings_files/namd/filters.hpp"

namespace tessera::settings_files::namd {
namespace {

/// Reading files as scripts do, such as for the step in an xsc file, on top of the commands of `Interpreter`.
constexpr const char* prelude = R"(
namespace eval tessera {variable channels 0}
proc open {name {mode r}} {
  if {$mode ne "r"} {error "open: files cannot be written"}
  set channel file[incr tessera::channels]
  set tessera::unread($channel) [string map {\r\n \n} [tessera::read_file $name]]
  return $channel
}
proc gets {channel {into ""}} {
  upvar #0 tessera::unread($channel) rest
  set length [expr {$rest eq "" ? -1 : [string first \n $rest\n]}]
  set line [string range $rest 0 $length-1]
  set rest [string range $rest $length+1 end]
  if {$into eq ""} {return $line}
  uplevel 1 [list set $into $line]
  return $length
}
proc read {channel} {
  upvar #0 tessera::unread($channel) rest
  return $rest[set rest ""]
}
proc eof {channel} {expr {$tessera::unread($channel) eq ""}}
proc close {channel} {unset tessera::unread($channel)}
proc file {action args} {
  if {$action eq "exists"} {return [tessera::exists {*}$args]}
  error "file $action is not supported"
}
proc puts {args} {}
proc print {args} {}
proc exit {args} {tessera::exit; error exit}
array set env {}
trace add variable env read {apply {{array name op} {set ::env($name) [tessera::environment $name]}}}
# Every rank runs the script, and so does a run that resumes, and all must get the same settings.
namespace delete tcl::clock
foreach name {tcl::mathfunc::rand clock pid time} {
  proc $name {args} {error "the settings must not depend on chance or the time; without a seed, one is drawn"}
}
foreach name {after vwait update interp} {rename $name {}}
)";

constexpr int most_seconds = 20, most_sourced_depth = 32;
constexpr std::size_t most_statements = 20'000;

/// Tcl changes the locale and ignores SIGPIPE, which are not a library's to change.
void start_tcl() {
  // NOLINTBEGIN(concurrency-mt-unsafe): once, while the input is read
  const std::string locale = std::setlocale(LC_ALL, nullptr);
  struct sigaction on_broken_pipe {};
  sigaction(SIGPIPE, nullptr, &on_broken_pipe);
  Tcl_FindExecutable(nullptr);
  sigaction(SIGPIPE, &on_broken_pipe, nullptr);
  std::setlocale(LC_ALL, locale.c_str());
  // NOLINTEND(concurrency-mt-unsafe)
}

class Interpreter {
 public:
  explicit Interpreter(ScriptFiles& files) : files_(files) {
    static std::once_flag started;
    std::call_once(started, start_tcl);
    tcl_.reset(Tcl_CreateInterp());
    Tcl_MakeSafe(tcl_.get());
    Tcl_SetRecursionLimit(tcl_.get(), 200);
    define<&Interpreter::add_statement>("unknown");
    define<&Interpreter::source>("source");
    define<&Interpreter::exec>("exec");
    define<&Interpreter::read_file>("tessera::read_file");
    define<&Interpreter::exists>("tessera::exists");
    define<&Interpreter::environment>("tessera::environment");
    define<&Interpreter::exit>("tessera::exit");
    evaluate({"the prelude", prelude});

    // A script that never ends is refused. One that ends takes milliseconds.
    Tcl_Time limit{};
    Tcl_GetTime(&limit);
    limit.sec += most_seconds;
    Tcl_LimitSetTime(tcl_.get(), &limit);
    Tcl_LimitTypeSet(tcl_.get(), TCL_LIMIT_TIME);
  }

  std::vector<Statement> run(const Source& script) {
    evaluate(script);
    return std::move(statements_);
  }

 private:
  using Words = std::vector<std::string>;  // of a command, without its name

  /// A file that is being evaluated, and the level of Tcl's frame for it.
  struct Open {
    std::string name;
    int level;
  };
  /// Its message has a place already.
  struct PlacedError : InputError {
    using InputError::InputError;
  };

  /// No exception may pass through Tcl, so each becomes an error of the script.
  template <std::string (Interpreter::*Command)(const Words&)>
  void define(const char* name) {
    const auto call = [](void* data, Tcl_Interp* tcl, int count, Tcl_Obj* const* objects) {
      auto* self = static_cast<Interpreter*>(data);
      int status = TCL_ERROR;
      std::string result;
      try {
        Words words;
        for (Tcl_Obj* object : std::span(objects, count).subspan(1)) words.emplace_back(Tcl_GetString(object));
        result = (self->*Command)(words);
        status = TCL_OK;
      } catch (const PlacedError& error) {
        self->placed_message_ = result = error.what();
      } catch (const std::exception& error) {
        result = error.what();
      }
      Tcl_SetObjResult(tcl, Tcl_NewStringObj(result.data(), static_cast<int>(result.size())));
      return status;
    };
    Tcl_CreateObjCommand(tcl_.get(), name, call, this, nullptr);
  }

  int ask(const std::string& script) {
    if (Tcl_EvalEx(tcl_.get(), script.c_str(), -1, 0) != TCL_OK) return 0;
    return parse_integer(Tcl_GetStringResult(tcl_.get())).value_or(0);
  }

  void evaluate(const Source& script) {
    if (open_.size() >= most_sourced_depth) throw InputError("files are nested too deep; does one source itself?");
    std::string text;
    for (LineCursor cursor(script); cursor.next();) text.append(cursor.current()).append("\n");
    open_.push_back({script.name, ask("info frame")});
    // As an object the script is compiled whole, so that lines within its loops and branches count from its start.
    const int status = Tcl_EvalObjEx(tcl_.get(), Tcl_NewStringObj(text.data(), static_cast<int>(text.size())), 0);
    open_.pop_back();
    if (status != TCL_ERROR || has_exited_) return;
    std::string message = Tcl_GetStringResult(tcl_.get());
    if (message != placed_message_) {
      message = fmt::format("{}:{}: {}", script.name, Tcl_GetErrorLine(tcl_.get()),
                            message.substr(0, std::min<std::size_t>(message.find('\n'), 300)));
    }
    throw PlacedError(message);
  }

  static const std::string& only(const Words& words) {
    if (words.size() != 1) throw InputError("expected one name");
    return words.front();
  }

  /// As in NAMD, an equals sign may follow the key, and a comment the value.
  std::string add_statement(const Words& words) {
    if (has_exited_) return {};
    if (statements_.size() == most_statements)
      throw InputError(fmt::format("there are more than {} settings", most_statements));
    const std::string whole = fmt::format("{}", fmt::join(words, " "));
    const std::string_view line = trimmed(std::string_view(whole).substr(0, whole.find('#')));
    const std::string_view key = line.substr(0, line.find_first_of(" \t="));
    std::string_view value = trimmed(line.substr(key.size()));
    if (value.starts_with('=')) value = trimmed(value.substr(1));
    const int number = ask(fmt::format("dict get [info frame {}] line", open_.back().level));
    statements_.push_back({std::string(key), std::string(value), Place{open_.back().name, number}.text()});
    return {};
  }

  std::string source(const Words& words) {
    evaluate(files_.read(only(words)));
    return {};
  }
  std::string exec(const Words& words) { return run_filters(words, files_); }
  std::string read_file(const Words& words) { return files_.read(only(words)).bytes; }
  std::string exists(const Words& words) { return files_.exists(only(words)) ? "1" : "0"; }
  std::string exit(const Words& /*words*/) {
    has_exited_ = true;
    return {};
  }
  /// All ranks get the value that the first has.
  std::string environment(const Words& words) {  // NOLINT(readability-convert-member-functions-to-static): a command
    const std::string marked = read_once("value", only(words), [&]() -> std::string {
      const char* value = std::getenv(words.front().c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets variables
      return value != nullptr ? std::string("+") + value : "";
    });
    if (marked.empty()) throw InputError("the environment has no such variable");
    return marked.substr(1);
  }

  ScriptFiles& files_;
  std::vector<Open> open_;
  std::vector<Statement> statements_;
  std::string placed_message_;
  bool has_exited_ = false;
  std::unique_ptr<Tcl_Interp, decltype(&Tcl_DeleteInterp)> tcl_{nullptr, Tcl_DeleteInterp};
};

}  // namespace

Source ScriptFiles::read(const std::string& name) const {
  const std::filesystem::path path = file_.path_of(name);
  if (const auto found = written_.find(path.lexically_normal()); found != written_.end()) return {path, found->second};
  std::optional<Source> source = file_.load(name);
  if (!source) throw InputError(fmt::format("there is no file {}", in_quotes(path.string())));
  return std::move(*source);
}

bool ScriptFiles::exists(const std::string& name) const {
  return written_.contains(file_.path_of(name).lexically_normal()) || file_.exists(name);
}

void ScriptFiles::write(const std::string& name, std::string bytes) {
  constexpr std::size_t most_files = 100;
  if (written_.size() == most_files) throw InputError(fmt::format("a script may write at most {} files", most_files));
  const std::filesystem::path relative = std::filesystem::path(name).lexically_normal();
  if (relative.is_absolute() || relative.string().starts_with("..")) {
    throw InputError(fmt::format("{} is outside the folder of the configuration", in_quotes(name)));
  }
  written_[file_.path_of(name).lexically_normal()] = std::move(bytes);
}

std::vector<Statement> run_script(const Source& source, ScriptFiles& files) { return Interpreter(files).run(source); }

}  // namespace tessera::settings_files::namd
