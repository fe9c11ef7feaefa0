#include "common/server/flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iterator>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/yaml/emit.h"
#include "common/yaml/parse.h"

namespace slipway {
namespace {

constexpr int kBadUsage = 2;

std::string FlagOfKey(const std::string& key) {
  std::string flag;
  for (const char character : key) {
    if (absl::ascii_isupper(character)) flag += '-';
    flag += absl::ascii_tolower(character);
  }
  return flag;
}

class YamlConfig : public CLI::ConfigBase {
 public:
  explicit YamlConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    const auto root = yaml::Load(std::string(std::istreambuf_iterator<char>(input), {}));
    if (!root.ok()) throw CLI::ConfigError(absl::StrCat("--config: ", root.status().message()));
    return Items(*root);
  }

 private:
  std::vector<CLI::ConfigItem> Items(const yaml::Node& root) const {
    if (!root.is_map() && !root.is_null()) {
      throw CLI::ConfigError("--config: the file must be a YAML mapping, such as `dataDir: /srv`");
    }
    std::vector<CLI::ConfigItem> items;
    std::set<std::string> seen;
    for (const yaml::Node& entry : root.children) {
      const std::string& key = entry.key;
      CLI::ConfigItem item{.name = FlagOfKey(key)};
      const std::string place = absl::StrCat("--config: line ", entry.place.line, ": ");
      if (app_.get_option_no_throw("--" + item.name) == nullptr) {
        throw CLI::ConfigError(absl::StrCat(place, app_.get_name(), " has no setting \"", key,
                                            "\"; --help lists them"));
      }
      if (!seen.insert(item.name).second) {
        throw CLI::ConfigError(absl::StrCat(place, "\"", key, "\" is set twice"));
      }
      const auto add = [&item](const yaml::Node& value) {
        item.inputs.push_back(value.is_scalar() ? value.text : ToFlowYaml(value));
      };
      if (entry.is_list()) {
        for (const yaml::Node& value : entry.children) add(value);
      } else if (!entry.is_null()) {
        add(entry);
      }
      if (!item.inputs.empty()) items.push_back(std::move(item));
    }
    return items;
  }

  const CLI::App& app_;
};

}  // namespace

struct Flags::Parser : CLI::App {
  using App::App;
};

Flags::Flags(const std::string& program, const std::string& description)
    : parser_(std::make_unique<Parser>(description, program)) {
  parser_->option_defaults()->always_capture_default();
  parser_->set_version_flag("--version", program + " " SLIPWAY_VERSION);
  parser_->set_config("--config", "", "A YAML file of settings: the flags, in camel case");
  parser_->config_formatter(std::make_shared<YamlConfig>(*parser_));
}

Flags::~Flags() = default;

void Flags::Add(const std::string& name, std::string& value, const std::string& help) {
  parser_->add_option("--" + name, value, help);
}

void Flags::Add(const std::string& name, std::vector<std::string>& value, const std::string& help) {
  parser_->add_option("--" + name, value, help);
}

void Flags::Add(const std::string& name, bool& value, const std::string& help) {
  parser_->add_flag("--" + name, value, help);
}

void Flags::Add(const std::string& name, int& value, const std::string& help) {
  parser_->add_option("--" + name, value, help);
}

void Flags::Add(const std::string& name, double& value, const std::string& help) {
  parser_->add_option("--" + name, value, help);
}

void Flags::Add(const std::string& name, absl::Duration& value, const std::string& help) {
  const auto parse = [name, &value](const std::string& text) {
    if (!absl::ParseDuration(text, &value) || value < absl::ZeroDuration()) {
      throw CLI::ValidationError(
          "--" + name, absl::StrCat("\"", text, "\" is not a duration; write 500ms, 30s or 2h"));
    }
  };
  parser_->add_option_function<std::string>("--" + name, parse, help)
      ->type_name("DURATION")
      ->default_str(absl::FormatDuration(value));
}

std::string Flags::config_file() const { return parser_->get_config_ptr()->as<std::string>(); }

std::optional<int> Flags::Parse(int argc, char** argv) {
  try {
    parser_->parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return parser_->exit(error) == 0 ? 0 : kBadUsage;
  }
}

}  // namespace slipway
