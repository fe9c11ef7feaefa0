// usage: node api_types.js GATEWAY
//
// Writes generated/api.d.ts from the OpenAPI document that the program GATEWAY serves.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import openapiTypes, { astToString } from "openapi-typescript";

/** @type {(program: string) => Promise<any>} */
async function documentOf(program) {
  const directory = mkdtempSync(join(tmpdir(), "slipway-api-"));
  const ports = ["http", "metrics"].flatMap((name) => [`--${name}-listen`, "127.0.0.1:0"]);
  // The document needs none of the services, so they are sockets that do not exist.
  const services = ["experiment", "validator", "watcher"].flatMap((name) => [
    `--${name}`,
    `unix:${directory}/${name}`,
  ]);
  const gateway = spawn(program, ["--data-dir", directory, ...ports, ...services], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(gateway, "exit");
  try {
    const log = [];
    for await (const line of createInterface({ input: gateway.stderr })) {
      const url = line.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0];
      if (url) return await (await fetch(`${url}openapi.json`)).json();
      log.push(line);
    }
    throw new Error(`${program} did not start:\n${log.join("\n")}`);
  } finally {
    gateway.kill();
    await exited;
    rmSync(directory, { recursive: true });
  }
}

const document = await documentOf(process.argv[2]);
// The types are those of responses, which have every field that is not marked.
for (const schema of Object.values(document.components.schemas)) {
  if (!schema.properties) continue;
  schema.required = Object.keys(schema.properties).filter(
    (name) => !schema.properties[name]["x-optional"],
  );
}
mkdirSync("generated", { recursive: true });
writeFileSync("generated/api.d.ts", astToString(await openapiTypes(document)));
