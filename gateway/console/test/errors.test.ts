import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { errorOf, isTransient } from "../src/api/errors";
import { sentence } from "../src/words";

describe("an error", () => {
  it("is tried again unless it is the server's refusal", () => {
    const answers: [number, string, boolean][] = [
      [500, '{"code": 13, "message": "disk"}', true],
      [429, '{"code": 8, "message": "busy"}', true],
      [502, '{"message": "Bad gateway"}', true],
      [503, '{"code": 503, "message": "No upstream"}', true],
      [503, '{"code": 3, "message": "a proxy with codes of its own"}', true],
      [404, "<html>No such host</html>", true],
      [500, "null", true],
      [404, '{"code": 5, "message": "no experiment"}', false],
      [403, 'event: error\ndata: {"error": {"code": 7, "message": "no"}}\n\n', false],
    ];
    for (const [status, body, expected] of answers) {
      assert.equal(isTransient(errorOf(status, body)), expected, body);
    }
  });

  it("is capitalised, unless it starts with a name", () => {
    const names = [
      "x-12 belongs to ana",
      "meta.name: is empty",
      'ana is viewer in "lab"',
      "worker-0 failed",
    ];

    assert.deepEqual(names.map(sentence), names);
    assert.equal(sentence("waiting for GPUs"), "Waiting for GPUs");
  });
});
