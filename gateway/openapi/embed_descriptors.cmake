# Writes OUTPUT, a source file whose ApiDescriptorSet() returns the bytes of INPUT.

file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${OUTPUT}" "#include \"gateway/openapi/comments.h\"

absl::string_view slipway::gateway::ApiDescriptorSet() {
  static constexpr char kBytes[] = \"${bytes}\";
  return {kBytes, sizeof kBytes - 1};
}
")
