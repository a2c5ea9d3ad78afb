// node tools/dist/check-c-api.js PATH/onnxruntime_c_api.h
// Compares our function table with ONNX Runtime's header: positions, results and parameters. Needs a C preprocessor.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { API_VERSION, FUNCTION_TABLE } from "@nodegrad/runtime/internal";

function kindOf(declaration: string): string {
  if (/OrtStatus/.test(declaration) && !/\w\s*\*\s*\w/.test(declaration)) return "status";
  if (/^const char\s*\*\s*\w*$/.test(declaration)) return "string";
  if (declaration.includes("*")) return "pointer";
  if (declaration === "void") return "void";
  return declaration.startsWith("size_t") ? "size" : "int";
}

const header = process.argv[2];
if (header === undefined) throw new Error("Give the path of onnxruntime_c_api.h.");
const code = execFileSync("cc", ["-E", "-P", "-w", "-x", "c", "-D__attribute__(x)=", header], { encoding: "utf8" });
const body = /struct OrtApi \{(.*?)\};/s.exec(code)?.[1] ?? "";
const declared = Array.from(
  body.matchAll(/([^;(]+)\(\s*\*\s*(\w+)\)\(([^;]*)\)\s*;/g),
  ([, result, name, parameters]) => ({
    name,
    signature: [result, ...(parameters === "void" ? [] : parameters.split(","))]
      .map((part) => kindOf(part.trim()))
      .join(" "),
  }),
);
if (declared.length !== body.split(";").length - 1) throw new Error("Some members of OrtApi were not understood.");

const version = Number(/#define ORT_API_VERSION (\d+)/.exec(readFileSync(header, "utf8"))?.[1]);
if (version !== API_VERSION) console.log(`Note: we ask for version ${API_VERSION}, and this header is of ${version}.`);
const faults = Object.entries(FUNCTION_TABLE).flatMap(([name, [position, ...kinds]]) => {
  const ours = `${name}: ${kinds.join(" ").replace("out", "pointer")}`;
  const theirs = `${declared[position]?.name}: ${declared[position]?.signature}`;
  return ours === theirs ? [] : [`At ${position} we have ${ours}, and the header has ${theirs}`];
});
console.log(
  faults.length > 0 ? faults.join("\n") : `All ${Object.keys(FUNCTION_TABLE).length} functions match the header.`,
);
process.exitCode = faults.length > 0 ? 1 : 0;
