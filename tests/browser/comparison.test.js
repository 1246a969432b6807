/* The page of a comparison. */
import assert from "node:assert/strict";
import test from "node:test";
import { assertShows, open, report, rowsOf, truecycle } from "./harness.js";
import "./recordings.js";

test("a comparison has the table, and both sides' times in its flame graph", async (t) => {
  truecycle("record", "-q", "-o", "short.etl", "./early", "0.1");
  truecycle("record", "-q", "-o", "long.etl", "./early", "0.3");
  truecycle("compare", "short.etl", "long.etl", "--html", "change.html");
  const page = await open(t, "change.html", "view=up");
  const [before, after] = ["short.etl", "long.etl"].map((file) => report(file));
  const cells = (await rowsOf(page, "#metrics")).find(([name]) => /cpu.time/i.test(name));
  assertShows(cells[1], before.metrics.cpu_time_s.value);
  await page.hover("#flame canvas", { position: { x: 20, y: 27 } });
  const [now, then] = (await page.textContent("#tooltip div")).split("; ");
  assertShows(now, after.rows[0].self_s);
  assertShows(then, before.rows[0].self_s);
});

test("a comparison has a column of the difference, which sorts, and states its order", async (t) => {
  truecycle("record", "-q", "-o", "other.etl", "./late", "0.1");
  truecycle("record", "-q", "-o", "wide.etl", "./wide", "0.3");
  truecycle("compare", "other.etl", "wide.etl", "--html", "sorted.html");
  const page = await open(t, "sorted.html");
  const differences = async () =>
    (await rowsOf(page, "#function-list")).map((cells) => {
      const [figure, unit] = cells.at(-1).replace("−", "-").split(" ");
      return figure * { s: 1, ms: 1e-3, µs: 1e-6 }[unit];
    });
  for (const [order, rank] of [
    [/largest difference first/, Math.abs],
    [/largest rise first/, (each) => each],
    [/largest fall first/, (each) => -each],
  ]) {
    assert.match(await page.textContent("#order"), order);
    const ranks = (await differences()).map(rank);
    assert.ok(ranks.length > 2 && ranks.every(Number.isFinite));
    assert.deepEqual(
      ranks,
      [...ranks].sort((a, b) => b - a),
    );
    await page.click("[aria-sort] button");
  }
  const selfIn = (file) => report(file).rows.find((row) => row.function === "churn").self_s;
  const cells = (await rowsOf(page, "#function-list")).find(([name]) => name === "churn");
  assertShows(cells.at(-1), Math.abs(selfIn("wide.etl") - selfIn("other.etl")));
});

test("a comparison of a part names that part", async (t) => {
  truecycle("compare", "two.etl", "two.etl", "--process", "late", "--html", "part-change.html");
  assert.match(
    await (await open(t, "part-change.html")).textContent("#summary"),
    /Only --process late/,
  );
});
