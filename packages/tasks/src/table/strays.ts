import { deviationsFrom } from "./scaling.js";

const NINES = /^(-999|-?9{4,})$/;
/** A gap of `times` the reach of all nearer values sets apart at most `share` of the values. */
const GAPS = [
  { times: 20, share: 0.01 },
  { times: 1000, share: 0.05 },
];
const [NINES_GAP, FEWEST_TO_JUDGE] = [10, 10];

/**
 * Tells the targets that are no measurements: codes such as -9999, and a few that a wide gap parts from all others. A long
 * tail has no such gap. It is kept whole, since the mean that a model should predict depends on it.
 */
export function straysAmong(values: Float64Array): (value: number) => boolean {
  const isNines = (value: number): boolean => Number.isInteger(value) && NINES.test(String(value));
  const sorted = values.filter((value) => !Number.isNaN(value) && !isNines(value)).sort();
  const median = sorted[sorted.length >> 1];
  const deviations = deviationsFrom(median, sorted);
  const count = deviations.length;
  if (count < FEWEST_TO_JUDGE) return () => false;
  const gap = deviations.findIndex((deviation, place) => {
    // The longer a tail is already, the wider are the steps that it takes by chance.
    const [nearer, typical] = [deviations[place - 1], deviations[count >> 1]];
    const isWide = (times: number): boolean => deviation >= Math.max(times, nearer / typical) * nearer;
    return GAPS.some(({ times, share }) => count - place <= Math.ceil(share * count) && isWide(times));
  });
  const reach = deviations[(gap < 0 ? count : gap) - 1];
  return (value) => {
    const deviation = Math.abs(value - median);
    if (deviation > NINES_GAP * reach && isNines(value)) return true;
    return gap >= 0 && deviation >= deviations[gap];
  };
}
