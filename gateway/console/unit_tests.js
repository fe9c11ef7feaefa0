// usage: node unit_tests.js [OPTION OF NODE...]
//
// Bundles the tests in test/, and runs them with Node's test runner.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

const directory = "generated/test";
rmSync(directory, { recursive: true, force: true });
buildSync({
  entryPoints: ["test/*.test.ts"],
  outdir: directory,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  mainFields: ["main"],
  sourcemap: "inline",
});
const files = readdirSync(directory).map((name) => `${directory}/${name}`);
const options = ["--enable-source-maps", "--test", ...process.argv.slice(2)];
const { status } = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" });
process.exitCode = status ?? 1;
