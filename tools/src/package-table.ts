/** What each package may import. It may also import what those may, except for `EXCLUSIVE`. */
const TABLE: Readonly<Record<string, readonly string[]>> = {
  base: [],
  kernels: ["base"],
  runtime: ["kernels", "onnxruntime-node", "koffi"],
  device: ["runtime", "koffi"],
  graph: ["base", "onnx-buf", "@bufbuild/protobuf"],
  tensor: ["device", "graph"],
  transform: ["tensor"],
  layers: ["transform"],
  optimizers: ["tensor"],
  distributed: ["tensor", "koffi"],
  onnx: ["layers"],
  models: ["onnx", "@huggingface/hub", "@huggingface/jinja", "tokenizers", "undici"],
  data: ["transform"],
  train: ["layers", "optimizers", "distributed", "data"],
  tasks: [
    "train",
    "models",
    "csv-parse",
    "csv-stringify",
    "echarts",
    "sharp",
    "@exodus/bytes",
    "fflate",
    "hyparquet",
    "hyparquet-compressors",
    "luxon",
    "read-excel-file",
    "@huggingface/tokenizers",
  ],
  nodegrad: ["tasks", "commander"],
};

/** Native code stays in the packages whose own row names it. */
const EXCLUSIVE = ["onnxruntime-node", "koffi"];

function reachable(folder: string): string[] {
  return (TABLE[folder] ?? []).flatMap((name) =>
    Object.hasOwn(TABLE, name)
      ? [`@nodegrad/${name}`, ...reachable(name).filter((inner) => !EXCLUSIVE.includes(inner))]
      : [name],
  );
}

const SPECIFIER = /(?:(?<!")\bfrom|\bimport|\b(?:import|require|require\.resolve)\()\s*"([^"\s]+)"/g;

export function specifiersIn(source: string): string[] {
  const code = source.replaceAll(/^\s*(\/\/|\/?\*).*$/gm, "");
  return Array.from(code.matchAll(SPECIFIER), ([, specifier]) => specifier);
}

/** What is wrong with the imports of one source file. `path` is relative to the package's `src`, with slashes. */
export function importFaults(folder: string, dependencies: readonly string[], path: string, source: string): string[] {
  if (!Object.hasOwn(TABLE, folder)) return ["its package is not in the table"];
  return specifiersIn(source).flatMap((specifier) => {
    if (specifier.startsWith(".")) {
      return specifier.split("../").length > path.split("/").length
        ? [`${specifier} is outside the package's source`]
        : [];
    }
    if (specifier.startsWith("node:"))
      return folder === "graph" ? [`${specifier} has no place in the graph, which does no I/O`] : [];
    const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
    if (!reachable(folder).includes(name)) return [`the package table does not allow ${name}`];
    return dependencies.includes(name) ? [] : [`${name} is not among the package's dependencies`];
  });
}
