export type { ImageLayout, Reduction } from "@nodegrad/graph";
export {
  ELU,
  elu,
  GELU,
  type GeluOptions,
  gelu,
  HardSigmoid,
  HardSwish,
  hardSigmoid,
  hardSwish,
  Identity,
  LeakyReLU,
  LogSigmoid,
  leakyRelu,
  logSigmoid,
  Mish,
  mish,
  ReLU,
  ReLU6,
  relu6,
  Sigmoid,
  SiLU,
  Softmax,
  Softplus,
  silu,
  softplus,
  Tanh,
} from "./basic/activations.js";
export { ChannelDropout, channelDropout, Dropout, type DropoutOptions, DropPath, dropout } from "./basic/dropout.js";
export { Embedding, type EmbeddingOptions, embedding } from "./basic/embedding.js";
export { Linear, type LinearOptions } from "./basic/linear.js";
export { type BiasOption, Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d } from "./images/conv.js";
export { DepthConcat, type DepthConcatOptions, depthConcat } from "./images/depth-concat.js";
export { DepthConcatPlan, type DepthConcatPlanOptions } from "./images/depth-concat-plan.js";
export { Flatten } from "./images/flatten.js";
export {
  AdaptiveAvgPool1d,
  AdaptiveAvgPool2d,
  AdaptiveMaxPool1d,
  AdaptiveMaxPool2d,
  AvgPool1d,
  AvgPool2d,
  MaxPool1d,
  MaxPool2d,
  Resize,
} from "./images/pool.js";
export type { LoraOptions } from "./lora/lora.js";
export {
  BCEWithLogitsLoss,
  ContrastiveLoss,
  CrossEntropyLoss,
  HuberLoss,
  L1Loss,
  MSELoss,
} from "./losses/loss-layers.js";
export {
  type BinaryCrossEntropyOptions,
  binaryCrossEntropyWithLogits,
  type ContrastiveOptions,
  type CrossEntropyOptions,
  contrastiveLoss,
  crossEntropy,
  type HuberOptions,
  huberLoss,
  type LossOptions,
  l1Loss,
  mseLoss,
} from "./losses/losses.js";
export { cosineSimilarity, type LengthOptions, normalize } from "./losses/similarity.js";
export { Module } from "./module/module.js";
export type { Paths } from "./module/paths.js";
export { type Profile, type ProfileEntry, profile } from "./module/profile.js";
export { type Layer, Sequential } from "./module/sequential.js";
export {
  BatchNorm1d,
  BatchNorm2d,
  type BatchNormLayerOptions,
  type BatchNormOptions,
  batchNorm,
} from "./norms/batch-norm.js";
export {
  GroupNorm,
  groupNorm,
  LayerNorm,
  layerNorm,
  type NormLayerOptions,
  type NormOptions,
  RMSNorm,
  rmsNorm,
} from "./norms/norms.js";
export {
  type AttentionCache,
  type AttentionMasks,
  type AttentionOptions,
  scaledDotProductAttention,
} from "./sequences/attention.js";
export { GatedFeedForward, type GatedFeedForwardOptions } from "./sequences/gated-feed-forward.js";
export {
  GroupedQueryAttention,
  type GroupedQueryAttentionInputs,
  type GroupedQueryAttentionOptions,
} from "./sequences/grouped-query-attention.js";
export {
  MultiheadAttention,
  type MultiheadAttentionInputs,
  type MultiheadAttentionOptions,
} from "./sequences/multihead-attention.js";
export { sinusoidalPositions } from "./sequences/positions.js";
export { GRU, type GRUInputs, type GRUResult, LSTM, type LSTMInputs, type LSTMResult } from "./sequences/recurrent.js";
export type { RecurrentOptions } from "./sequences/recurrent-stack.js";
export { RotaryEmbedding, type RotaryOptions } from "./sequences/rotary.js";
export type { RotaryScaling } from "./sequences/rotary-scalings.js";
export { TransformerBlock, type TransformerBlockOptions } from "./sequences/transformer.js";
