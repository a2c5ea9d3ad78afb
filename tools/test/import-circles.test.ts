import { expect, test } from "vitest";
import { importCircles } from "../dist/import-circles.js";

const circlesIn = (sources) => importCircles(new Map(Object.entries(sources)));

test("two ways to one file are no circle, nor is an import in a comment", () => {
  const sources = {
    "top.ts": 'import "./left.js";\nimport "./right.js";',
    "left.ts": 'import { a } from "./bottom.js";',
    "right.ts": 'import { a } from "./bottom.js";',
    "bottom.ts": '// import "./top.js";\nimport "node:fs";',
  };
  expect(circlesIn(sources)).toEqual([]);
});

test("each circle is listed once, through types, exports and lazy imports alike", () => {
  const sources = {
    "a.ts": 'import type { B } from "./deep/b.js";',
    "deep/b.ts": 'export { c } from "./c.js";',
    "deep/c.ts": 'await import("../a.js");\nimport "../x.js";',
    "outside.ts": 'import "./a.js";',
    "x.ts": 'import "./y.js";',
    "y.ts": 'import "./x.js";',
  };
  expect(circlesIn(sources)).toEqual([
    ["a.ts", "deep/b.ts", "deep/c.ts"],
    ["x.ts", "y.ts"],
  ]);
});
