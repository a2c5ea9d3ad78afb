// Each one's file says what it takes.
#pragma once
#include "call.h"

void elementwise(Call *call);
void random_keys(Call *call);
void total(Call *call);
void moments(Call *call);
void product(Call *call);
void convolution(Call *call);
void convolution_input_gradient(Call *call);
void convolution_weight_gradient(Call *call);
void pool(Call *call);
void pool_backward(Call *call);
void row_norm(Call *call);
void row_norm_backward(Call *call);
void attention(Call *call);
void attention_backward(Call *call);
void cross_entropy(Call *call);
void cross_entropy_backward(Call *call);
void scatter_rows(Call *call);
void recurrence(Call *call);
void recurrence_backward(Call *call);
void linear_cross_entropy(Call *call);
void linear_cross_entropy_weight_gradient(Call *call);
void cached_attention(Call *call);
