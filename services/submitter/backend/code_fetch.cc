#include "services/submitter/backend/code_fetch.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace slipway::submitter {
namespace {

// Credentials reach git through variables, and never a command line. A shortened commit, or one
// that no branch ends in, may be had only with the whole history.
constexpr char kGitScript[] = R"sh(set -eu
cd "$CODE_PATH"
export HOME="$PWD/.home" GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=http:https:ssh
trap 'rm -rf "$HOME"' EXIT
rm -rf "$HOME" current
mkdir -m 700 "$HOME"
printf '%s\n' "$FETCH_KNOWN_HOSTS" >"$HOME/hosts"
(umask 77 && printf '%s\n' "${FETCH_SSH_KEY-}" | tr -d '\r' >"$HOME/key")
strict=yes
if [ "$FETCH_TRUST" ]; then strict=accept-new && export GIT_SSL_NO_VERIFY=1; fi
export GIT_SSH_COMMAND="ssh -F /dev/null -i ../.home/key -o IdentitiesOnly=yes -o BatchMode=yes \
-o IdentityAgent=none -o UserKnownHostsFile=../.home/hosts -o StrictHostKeyChecking=$strict \
-o ConnectTimeout=30 -o ServerAliveInterval=20"
answer='!f() { printf "username=%s\npassword=%s\n" "${FETCH_USERNAME:-git}" "${FETCH_PASSWORD-}"; }; f'
fetch() {
  git -c credential.helper= -c "credential.helper=$answer" -c http.lowSpeedLimit=1 \
    -c http.lowSpeedTime=60 fetch --quiet "$@"
}
git -c init.defaultBranch=main init --quiet current
cd current
git remote add origin "$FETCH_URL"
wanted=FETCH_HEAD
if ! fetch --depth 1 origin "$FETCH_REF" 2>"$HOME/errors"; then
  case $FETCH_REF in *[!0-9a-fA-F]*) cat "$HOME/errors" >&2 && exit 1 ;; esac
  fetch --tags origin
  wanted=$FETCH_REF
  if ! git cat-file -e "$wanted^{commit}" 2>/dev/null; then cat "$HOME/errors" >&2 && exit 1; fi
fi
git checkout --quiet --detach "$wanted"
git rev-parse HEAD >../commit
)sh";

// Files get the present time and user, as from git. BusyBox has these options too.
constexpr char kSnapshotScript[] = R"sh(set -eu
cd "$CODE_PATH"
rm -rf current
mkdir current
tar -xzmof "$FETCH_ARCHIVE" -C current
)sh";

// The list's time lies in the past, so that no write of the job's can have the same. `version` goes
// first and comes last, so that a run that is cut short is done again.
constexpr char kKeepScript[] = R"sh(state=$KEEP_DIR/.slipway
is_kept() { [ "$KEEP_VERSION" ] && [ "$(cat "$state/version" 2>/dev/null)" = "$KEEP_VERSION" ]; }
if is_kept; then exit 0; fi
mkdir -p "$state"
if [ "$KEEP_SHARED" ] && ! mkdir "$state/attempt-$KEEP_ATTEMPT" 2>/dev/null; then
  [ -d "$state/attempt-$KEEP_ATTEMPT" ] || { echo "cannot write to the job directory" >&2 && exit 1; }
  trap 'exit 143' TERM
  until is_kept; do sleep 0.2; done
  exit 0
fi
fetch_code
[ "$KEEP_VERSION" ] || KEEP_VERSION=$(cat "$CODE_PATH/commit")
if is_kept; then exit 0; fi

new=$CODE_PATH/current list=$state/files
rm -rf "$state/version" "$new/.slipway"
echo '*' >"$state/.gitignore"
cd "$KEEP_DIR"
list_new() { (cd "$new" && find . -mindepth 1 -name '*
*' -prune -o "$@" -print); }
move_aside() { if [ -e "$1" ] || [ -L "$1" ]; then mv "$1" "$1.before-attempt-$KEEP_ATTEMPT"; fi; }
is_unchanged() {
  if [ -L "$1" ]; then
    [ "$(stat -c %Y "$1")" = "$(stat -c %Y "$list")" ]
  else
    [ -f "$1" ] && [ ! "$1" -nt "$list" ] && [ ! "$1" -ot "$list" ]
  fi
}
if [ -f "$list" ]; then
  while IFS= read -r file; do
    if is_unchanged "$file"; then printf '%s\0' "$file"; fi
  done <"$list" | xargs -0 rm -f
fi
list_new -type d | while IFS= read -r directory; do
  if [ -L "$directory" ] || [ ! -d "$directory" ]; then move_aside "$directory"; fi
done
list_new ! -type d >"$list"
touch -d "@$(($(date +%s) - 2))" "$list"
while IFS= read -r file; do
  if [ -f "$file" ] && cmp -s "$file" "$new/$file"; then rm -f "$file"; else move_aside "$file"; fi
done <"$list"
find "$new" -type d -exec chmod "$(stat -c %a .)" {} +
(umask 0 && find "$new" -mindepth 1 -maxdepth 1 -exec cp -RP {} . \;)
tr '\n' '\0' <"$list" | xargs -0 -r touch -h -r "$list"
rm -rf "$new"
echo "$KEEP_VERSION" >"$state/version"
)sh";

}  // namespace

Fetcher KeepIn(const CodeHome& home, Fetcher fetcher) {
  fetcher.script = absl::StrCat("set -eu\nfetch_code() (\n", fetcher.script, ")\n", kKeepScript);
  fetcher.variables.insert(fetcher.variables.end(), {{"KEEP_DIR", home.directory},
                                                     {"KEEP_VERSION", home.version},
                                                     {"KEEP_ATTEMPT", absl::StrCat(home.attempt)},
                                                     {"KEEP_SHARED", home.shared ? "1" : ""}});
  return fetcher;
}

Fetcher SnapshotFetcher(const std::string& archive) {
  return {kSnapshotScript, {{"FETCH_ARCHIVE", archive}}};
}

Fetcher GitFetcher(const v1::GitSource& git, const std::string& commit) {
  const std::string& branch = commit.empty() ? git.branch() : commit;
  std::vector<FetchVariable> variables = {
      {"FETCH_URL", git.url()},
      {"FETCH_REF", branch.empty() ? "HEAD" : branch},
      {"FETCH_KNOWN_HOSTS", git.known_hosts()},
      {"FETCH_TRUST", git.trust_certs() ? "1" : ""},
      {"FETCH_USERNAME", git.username(), /*secret=*/true},
      {"FETCH_PASSWORD", git.password(), /*secret=*/true},
      {"FETCH_SSH_KEY", git.ssh_key(), /*secret=*/true},
  };
  std::erase_if(variables,
                [](const FetchVariable& one) { return one.secret && one.value.empty(); });
  return {kGitScript, std::move(variables)};
}

std::string DescribeFetchFailure(absl::string_view output) {
  constexpr size_t kMaxBytes = 1000;
  const auto lines = absl::StrSplit(output, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  return Abridge(absl::StrCat("cannot fetch the code: ", absl::StrJoin(lines, " ")), kMaxBytes);
}

}  // namespace slipway::submitter
