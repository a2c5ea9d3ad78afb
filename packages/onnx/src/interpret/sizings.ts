import {
  addDims,
  axesIn,
  type Dim,
  divideDims,
  evaluateDim,
  exampleOf,
  multiplyDims,
  type SymbolicDim,
} from "@nodegrad/graph/internal";

// How an opaque node's results follow the dynamic axes of an export is learned by running it at other sizes.

/** The size of a dynamic axis in one run. */
export type Sizing = (dim: Dim) => number;

/** What the n-th axis grows by in each run. No two axes grow alike or in proportion, so none is taken for another. */
const GROWTHS: readonly ((n: number) => number)[] = [(n) => n + 1, (n) => 2 * (n + 2) ** 2];

/** The runs beside that at the example's sizes. */
export function sizingsOf(dims: readonly SymbolicDim[]): Sizing[] {
  const names = [...new Set(dims.flatMap(axesIn).map(({ name }) => name))];
  return (names.length > 0 ? GROWTHS : []).map(
    (growth) => (dim) => evaluateDim(dim, ({ name, example }) => example + growth(names.indexOf(name))),
  );
}

/** A size as a constant, or as a multiple, a fraction or a product of the input's sizes, given what it was in each run. */
export function explain(
  sizes: readonly number[],
  dims: readonly SymbolicDim[],
  sizings: readonly Sizing[],
): Dim | undefined {
  const [size] = sizes;
  if (sizes.every((other) => other === size)) return size;
  const bases = [...dims, ...dims.flatMap((a) => dims.flatMap((b) => [multiplyDims(a, b), addDims(a, b)]))];
  const derived = bases.flatMap((base) => {
    const example = exampleOf(base);
    return [
      addDims(base, size - example),
      multiplyDims(base, Math.round(size / example)),
      ...[2, 4].flatMap((stride) =>
        Array.from({ length: stride }, (_, rest) => {
          const strided = divideDims(addDims(base, rest), stride);
          return addDims(strided, size - exampleOf(strided));
        }),
      ),
    ];
  });
  const fits = (dim: Dim): boolean => [exampleOf, ...sizings].every((sizing, run) => sizing(dim) === sizes[run]);
  return bases.find(fits) ?? derived.find(fits);
}
