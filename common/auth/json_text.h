#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace slipway {

// The string that is the member `name`. Empty if there is no such thing.
inline std::string TextOf(const nlohmann::json& object, const std::string& name) {
  const auto found = object.find(name);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace slipway
