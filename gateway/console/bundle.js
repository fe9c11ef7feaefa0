// usage: node bundle.js OUTPUT.cc
//
// Bundles the console, and writes its files as the definition of Assets() in assets.h.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

/** @type {(path: string) => string} */
const read = (path) => readFileSync(path, "utf8");

const { outputFiles, metafile } = buildSync({
  entryPoints: { console: "src/main.tsx" },
  outdir: "out",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox125", "safari17.5"],
  banner: { js: "/*! The licences of the libraries in this file are in licenses.txt. */" },
  metafile: true,
  write: false,
});

/** @type {(suffix: string) => string} */
const built = (suffix) => outputFiles.find((file) => file.path.endsWith(suffix)).text;

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? [],
  ),
);

/** @type {(name: string) => string} */
const licenseOf = (name) => {
  const file = readdirSync(`node_modules/${name}`).find((each) => each.startsWith("LICENSE"));
  // A package that comes without its licence has a copy in static/.
  return read(
    file ? `node_modules/${name}/${file}` : `static/${name.match(/\w+/g).join("_")}.LICENSE`,
  );
};
const licenses = [...libraries]
  .sort()
  .map((name) => `==== ${name}\n\n${licenseOf(name)}\n`)
  .join("");

const assets = [
  ["/", "text/html", read("static/index.html")],
  ["/console/console.js", "text/javascript", built(".js")],
  ["/console/console.css", "text/css", built(".css")],
  ["/console/icon.svg", "image/svg+xml", read("static/icon.svg")],
  ["/console/licenses.txt", "text/plain", licenses],
].map(([path, type, body]) => {
  const bytes = Buffer.from(body).toString("hex").replace(/../g, "\\x$&");
  return `    {"${path}", "${type}; charset=utf-8", "${bytes}"sv},`;
});

writeFileSync(
  process.argv[2],
  `#include "gateway/console/assets.h"

std::vector<slipway::gateway::console::Asset> slipway::gateway::console::Assets() {
  using namespace std::string_view_literals;
  return {
${assets.join("\n")}
  };
}
`,
);
