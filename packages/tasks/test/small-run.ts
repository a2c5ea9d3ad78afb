import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadPredictor, trainTable } from "@nodegrad/tasks";
import { customers } from "./customers.js";

const DATA = customers(30);
export const train = (out, options = {}) => trainTable(DATA, { target: "churned", out, epochs: 1, ...options });
export const answerOf = async (out, input = DATA[0]) => JSON.stringify(await (await loadPredictor(out)).predict(input));
export const modelIn = (out) => readFileSync(join(out, "model.onnx"), "latin1");
