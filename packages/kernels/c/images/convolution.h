// The ways to convolve. Weights are [result channels, image channels / groups, height, width], as PyTorch stores them.
#pragma once
#include "../products/contraction.h"
#include "window.h"

/** From the images to the result, or transposed, from the result's gradient to the images'. */
typedef struct {
  Window window;
  bool is_transposed;
  Images source;
  Images target;
  const float *weight;
  /** For each channel of the target, or NULL. */
  const float *bias;
} Convolution;

typedef struct {
  Window window;
  Images images;
  Images upstream;
  float *gradient;
} WeightGradient;

/** The weights of each group as [(source channel, tap), target channel], for all taps. */
Matrices weight_matrices(const Convolution *job);
/** The same for the gradient, whose rows are one axis. */
Matrices gradient_matrices(const WeightGradient *job);

void depthwise(Call *call, const Convolution *job);
void depthwise_weight_gradient(Call *call, const WeightGradient *job);

bool winograd_pays(const Window *window, bool is_transposed);
/** These two give false if a result is not finite, since their tiles spread that further than the windows do. */
bool winograd(Call *call, const Convolution *job);
bool winograd_weight_gradient(Call *call, const WeightGradient *job);
