import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Trial } from "../src/api/types";
import { axisLabels, fittedRange, valueAtStep } from "../src/curves/values";
import { goalAxis } from "../src/sweeps/axes";
import { ranked } from "../src/sweeps/trials";

describe("a chart", () => {
  it("has a value only for a step that the curve has", () => {
    const values = [10, 15, 20, 30].map((step) =>
      valueAtStep({ steps: [10, 20], values: [1, "NaN"] }, step),
    );

    assert.deepEqual(values, [1, undefined, "NaN", undefined]);
  });

  it("is not stretched by a run that diverged, unless asked", () => {
    const curves = [
      [2, 1, 0.5],
      [2, 30, 1e30],
      [2.2, 0.3],
    ];

    assert.deepEqual(fittedRange(curves, true), { range: [0.3, 2.2], diverged: [1] });
    assert.deepEqual(fittedRange(curves, false).range, [0.3, 1e30]);
    assert.deepEqual(
      fittedRange(
        [
          [2, 1],
          [1e9, 1e12],
        ],
        true,
      ).range,
      [1, 2],
    );
  });

  it("cuts neither a lone run nor one that learns beside one that is stuck", () => {
    assert.deepEqual(fittedRange([[1, 1e9]], true), { range: [1, 1e9], diverged: [] });
    assert.deepEqual(
      fittedRange(
        [
          [0.1, 0.101],
          [0.1, 0.95],
        ],
        true,
      ).diverged,
      [],
    );
    assert.deepEqual(
      fittedRange(
        [
          [0, 0],
          [0, 0.95],
        ],
        true,
      ).diverged,
      [],
    );
  });

  it("tells close ticks apart", () => {
    assert.deepEqual(axisLabels([0.99991, 0.999915, 0.99992]), ["0.99991", "0.999915", "0.99992"]);
    assert.deepEqual(axisLabels([0, 0.1 + 0.2, 2e9]), ["0", "0.3", "2e+9"]);
  });
});

describe("a sweep's trials", () => {
  const trials = [
    { number: 1, state: "TRIAL_STATE_SUCCEEDED", value: "NaN" },
    { number: 2, state: "TRIAL_STATE_FAILED", value: 0.1 },
    { number: 3, state: "TRIAL_STATE_SUCCEEDED", value: 0.9 },
    { number: 4, state: "TRIAL_STATE_SUCCEEDED", value: 0.5 },
    { number: 5, state: "TRIAL_STATE_PENDING" },
  ] as Trial[];

  it("rank those that finished first, and NaN last", () => {
    const order = (direction: string) =>
      ranked(trials, { metric: "loss", direction }).map(({ number }) => number);

    assert.deepEqual(
      [order("minimize"), order("maximize")],
      [
        [4, 3, 2, 1, 5],
        [3, 4, 2, 1, 5],
      ],
    );
  });

  it("have NaN apart from every value on the goal's axis", () => {
    const [nan, least, most, , pending] = trials.map(goalAxis("loss", trials).heightOf);

    assert.deepEqual([nan, most, pending], [0, 1, undefined]);
    assert.ok(Number(least) > 0.1);
  });
});
