import type { Tensor } from "@nodegrad/tensor";
import { rearrange } from "@nodegrad/tensor/internal";
import { Module } from "../module/module.js";

/** Merges every axis but the batch. */
export class Flatten extends Module {
  forward(x: Tensor): Tensor {
    return rearrange("flatten", [x], 1);
  }
}
